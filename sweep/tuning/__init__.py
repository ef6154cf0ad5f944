"""Searches for a table's best kernel, rank and ridge by cross-validation."""
