"""How tight the bounds are, and where they hold."""
