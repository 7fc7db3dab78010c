"""From a few known values to every row's. docs/known-values.md describes the model."""
