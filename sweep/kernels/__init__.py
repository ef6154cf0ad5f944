"""Kernel functions K(x, x′): their parameters, their matrices and their spectra."""
