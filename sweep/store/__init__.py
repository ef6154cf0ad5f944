"""The Zarr cube: its layout, and how it is created, grown, locked and read."""
