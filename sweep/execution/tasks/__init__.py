"""The tasks of a sweep, and how its grid is cut into them."""
