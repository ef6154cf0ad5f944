"""Kernels that depend only on the distance between two vectors."""
