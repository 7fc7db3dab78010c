"""Finds separate groups of rows, and brings their factors into line."""
