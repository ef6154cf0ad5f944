"""Planning a sweep, and carrying it out on Dask."""
