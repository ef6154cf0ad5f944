"""Runs the tasks of a search, on threads of this process or on a Dask cluster."""
