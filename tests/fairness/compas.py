"""Rows that have ProPublica's counts for the COMPAS score."""

import pandas as pd

COUNTS = {"Black": (990, 805, 532, 1369), "White": (1139, 349, 461, 505)}
"""Each group's true negatives, false positives, false negatives and true positives."""


def rows_with(counts=COUNTS):
    cells = [(0, 0), (0, 1), (1, 0), (1, 1)]
    rows = [
        (group, *cell)
        for group, sizes in counts.items()
        for cell, n in zip(cells, sizes, strict=True)
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["race", "y", "p"])
