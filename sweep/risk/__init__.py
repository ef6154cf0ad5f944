"""The exact bias, variance and training error of finite-rank KRR, in plain NumPy and SciPy."""
