"""The model card: one HTML file that describes the result of a search to someone who did not run it."""
