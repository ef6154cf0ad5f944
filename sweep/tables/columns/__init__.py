"""Reads the cells of one column as numbers, dates or categories."""
