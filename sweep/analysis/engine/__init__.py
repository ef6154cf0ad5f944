"""Selecting from a cube, and computing maps from it lazily."""
