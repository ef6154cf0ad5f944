"""The part of a search that learns a lengthscale for each column, which is all that the default search does."""
