"""The charts of a cube, described without reference to any plotting library."""
