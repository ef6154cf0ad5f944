"""A made-up table with a number, a category and a date, whose noise grows with the area."""

import numpy as np
import pandas as pd


def houses(rows, seed=0):
    rng = np.random.default_rng(seed)
    area, kind = rng.uniform(20, 200, rows).round(1), rng.choice(["flat", "house", "barn"], rows)
    built = pd.Timestamp("1990-01-01") + pd.to_timedelta(rng.integers(0, 9000, rows), "D")
    price = 30 * np.sqrt(area) + 50 * (kind == "house") + area**2 / 1000 * rng.normal(size=rows)
    return pd.DataFrame({"area": area, "kind": kind, "built": built.strftime("%d/%m/%Y"), "price": price.round(2)})
