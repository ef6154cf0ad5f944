"""Small tables with classes, and a workflow on them."""

import numpy as np
import pandas as pd

LOSSES = ["squared", "hinge", "perceptron"]
NAMES = {"two": ["no", "yes"], "many": ["ash", "elm", "oak"]}
INPUTS = ["a", "b", "c", "d"]


def table_of(name, rows=150):
    """A table whose class `y` is a noisy function of its inputs. Its last ten rows are copies of its first."""
    random, names = np.random.default_rng(len(name)), np.array(NAMES[name])
    inputs = random.normal(size=(rows, len(INPUTS)))
    scores = inputs @ random.normal(size=(len(INPUTS), len(names))) + 0.3 * random.normal(size=(rows, len(names)))
    table = pd.DataFrame(inputs, columns=INPUTS).assign(y=names[scores.argmax(axis=1)])
    table["side"] = np.where(inputs[:, 0] > 0.4, "east", "west")
    return table.iloc[[*range(rows - 10), *range(10)]].reset_index(drop=True)


def kernel_of(name, **changes):
    kernel = {"type": "table", "data": table_of(name), "target": "y", "groups": "side", "inputs": INPUTS}
    return kernel | {"kernel": "linear", "task": "classification", "loss": LOSSES} | changes


def sweep_of(kernels=None, **changes):
    """A workflow. Keywords replace axes of the grid or top-level keys."""
    grid = {"M": [2, 4], "N": [3, 30, 120, 500], "ridge": [0, 1e-3, 0.1], "noise_var": [0, 0.1]}
    grid |= {axis: changes.pop(axis) for axis in list(grid) if axis in changes}
    return {"trials": 2, "grid": grid, "kernels": kernels or {name: kernel_of(name) for name in NAMES}} | changes
