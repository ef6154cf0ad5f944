"""Bounds on the risk, and how they compare with the trials, in plain NumPy and SciPy."""
