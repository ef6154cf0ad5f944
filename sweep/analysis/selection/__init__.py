"""Choosing a part of a cube: by axis, by swept parameter or by kernel."""
