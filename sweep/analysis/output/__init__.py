"""Queries and exports, which turn a cube into text or a file."""
