"""Samples that come with names, from a reader, a DataFrame or an AnnData, and their layout."""
