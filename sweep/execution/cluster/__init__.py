"""Starting or reaching a Dask cluster, and running tasks on its workers."""
