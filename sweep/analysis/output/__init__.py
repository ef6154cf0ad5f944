"""Queries, findings and exports: a cube as text or as a file."""
