"""What a model's factors have to do with the features, and how new rows differ from its own."""
