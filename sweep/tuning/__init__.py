"""Choosing a kernel, rank and ridge for a table by cross-validation, and the model that results."""
