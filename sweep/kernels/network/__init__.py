"""The kernels of infinitely wide ReLU networks."""
