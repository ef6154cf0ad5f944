"""Kernels that depend only on the angle between two inputs: on the circle, the sphere and the hypercube.

Their modes are the polynomials of each degree, and all those of one degree share an eigenvalue.
"""
