"""Questions about a cube, answered from the store alone: xarray in, xarray out."""
