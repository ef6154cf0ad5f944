"""A store as a lazy xarray Dataset."""
