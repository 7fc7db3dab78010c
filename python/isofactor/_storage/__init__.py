"""Fitted estimators in files and pickles. docs/model-files.md defines the format."""
