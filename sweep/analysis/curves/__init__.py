"""How the errors change along the axes of a cube."""
