"""Reading a store as a lazy xarray Dataset."""
