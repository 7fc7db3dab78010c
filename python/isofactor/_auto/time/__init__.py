"""What the order of the rows in time adds to the automatic choice."""
