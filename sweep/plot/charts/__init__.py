"""The functions that turn a cube into a `Chart`. Those in a module's `__all__` become plots of `sweep.plot`."""
