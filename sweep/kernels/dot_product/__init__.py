"""Kernels that depend only on the inner product of two vectors."""
