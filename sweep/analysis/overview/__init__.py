"""A whole sweep in brief: its progress and its main findings."""
