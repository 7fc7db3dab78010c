"""Views: maps from the rows as given to rows whose Euclidean distances mean something."""
