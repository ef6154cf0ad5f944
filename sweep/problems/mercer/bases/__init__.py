"""Orthonormal bases, and checks on a user's own."""
