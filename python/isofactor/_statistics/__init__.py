"""What is measured of factors and neighbours, both to choose a fit and to judge it."""
