"""The eigenvalues of zonal kernels, which depend only on the angle between two inputs of one length.

On the circle, the sphere and the hypercube, the modes of such a kernel are the polynomials of each degree, and all
those of one degree share an eigenvalue.
"""
