"""Averages by group, their confidence intervals, and the gaps between them."""
