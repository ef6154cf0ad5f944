"""Compares a model's errors between groups of rows, with confidence intervals."""

READING_OPTIONS = ("categories", "missing", "decimal", "separator", "encoding", "sheet", "header")
"""The options of `Reading` that apply to a table of predictions, which has no inputs."""
CONFIDENCE, MIN_ROWS = 0.95, 30
"""The default confidence of an interval, and the fewest rows on which a value is judged by default."""
