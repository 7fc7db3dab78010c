"""Find the independent factors behind high-dimensional samples, with no labels."""
