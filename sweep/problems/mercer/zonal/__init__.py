"""The circle, the sphere and the hypercube, on which the eigenvalues of a kernel depend only on a mode's degree."""
