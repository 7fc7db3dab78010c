"""What is measured of a set of factors, to choose among candidates and to judge them."""
