"""Times learning curves on tables against scikit-learn's, and measures a sweep over 200,000 × 768 embeddings.

Run as `python -m benchmarks.tables [--quick] [--classes]`. Each figure is of a whole process, on all cores.
"""

import argparse
import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import sweep
from benchmarks.measure import SWEEP, measure, write_workflow
from sweep.learners.margins.hinge import hinge_path

CURVES = {
    "full": [("linear", 2_000, 16, 16, 0), ("linear", 20_000, 384, 384, 0), ("nystroem", 20_000, 16, 256, 0)],
    "classes": [("linear", 20_000, 384, 384, 2), ("nystroem", 20_000, 16, 256, 2), ("nystroem", 20_000, 16, 256, 10)],
    "quick": [("nystroem", 400, 4, 16, 0), ("nystroem", 400, 4, 16, 3)],
}
"""The feature map, the numbers of rows and columns, the rank, and the number of classes or 0, of each comparison."""
CURVE_GRIDS = {"full": {"trials": 10, "sizes": 10, "ridges": 25}, "quick": {"trials": 2, "sizes": 2, "ridges": 2}}
EMBEDDINGS = {"full": (200_000, 768, [64, 256, 768], [1_000, 10_000, 100_000]), "quick": (1_000, 16, [4, 16], [100])}
HINGE = {"full": (5_000, 256, 25), "quick": (100, 8, 3)}
KERNELS = {
    "linear": {"kernel": "linear"},
    "nystroem": {"kernel": "rbf", "features": "nystroem"},
    "random": {"kernel": "rbf", "features": "random"},
}

# The scikit-learn program. It has the same sizes, ridges and number of draws, scores each draw on a fifth of the rows,
# and computes its features once.
PEER = """
import json, sys
import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import ShuffleSplit, learning_curve
from sklearn.preprocessing import scale

class MeanRidge(Ridge):
    def fit(self, X, y):
        self.coef_ = Ridge(self.alpha * len(y), fit_intercept=False).fit(X, y).coef_
        self.intercept_ = 0.0
        return self

class MeanRidgeClassifier(RidgeClassifier):
    def fit(self, X, y):
        vars(self).update(vars(RidgeClassifier(self.alpha * len(y), fit_intercept=False).fit(X, y)), alpha=self.alpha)
        return self

data, features, trials, grid = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4])
X, y = scale(data["X"].astype(float)), data["y"]
has_classes = y.dtype.kind == "i"
if features == "nystroem":
    X = Nystroem(gamma=0.5 / X.shape[1], n_components=grid["M"], random_state=0).fit_transform(X)
options = dict(train_sizes=grid["N"], cv=ShuffleSplit(trials, test_size=0.2, random_state=0), n_jobs=-1)
if has_classes:
    errors = [1 - learning_curve(MeanRidgeClassifier(r), X, y, **options)[2] for r in grid["ridge"]]
else:
    options["scoring"] = "neg_mean_squared_error"
    errors = [-learning_curve(MeanRidge(r), X, y - y.mean(), **options)[2] for r in grid["ridge"]]
print(np.mean(errors, axis=-1).min())
"""


def write_table(path: Path, rows: int, columns: int, classes: int = 0) -> None:
    random = np.random.default_rng(0)
    inputs = random.standard_normal((rows, columns), np.float32)
    inputs[:, 1:] += inputs[:, :1]
    signal = inputs @ random.standard_normal(columns, np.float32) / np.sqrt(columns)
    labels = signal + np.sin(inputs[:, 0]) + 0.3 * random.standard_normal(rows)
    if classes:
        scores = inputs @ random.standard_normal((columns, classes)) / np.sqrt(columns)
        labels = (scores + 0.3 * random.standard_normal(scores.shape)).argmax(axis=1)
    np.savez(path, X=inputs, y=labels)


def sweep_command(
    path: Path, trials: int, grid: dict[str, object], labels: list[str], task: str = "regression"
) -> list[object]:
    """Write a workflow on table.npz, and return the command that runs it."""
    kernels = {
        label: {"type": "table", "data": "table.npz", "target": "y", "task": task} | KERNELS[label] for label in labels
    }
    write_workflow(path, {"trials": trials, "grid": grid, "kernels": kernels})
    return [*SWEEP, "run", path, "--store", path.with_suffix(".zarr")]


def learning_curves(
    folder: Path, tables: list[tuple[str, int, int, int, int]], trials: int, sizes: int, ridges: int
) -> None:
    print(f"Learning curves: {sizes} sizes, {ridges} ridges, {trials} draws")
    print(
        f"{'features':10}{'table':>14}{'M':>6}{'classes':>9}{'sweep s':>10}{'sklearn s':>11}{'ratio':>8}   best errors"
    )
    for label, rows, columns, rank, classes in tables:
        write_table(folder / "table.npz", rows, columns, classes)
        counts = np.linspace(0.8 * rows / sizes, 0.8 * rows, sizes).astype(int).tolist()
        grid = {"M": rank, "N": counts, "ridge": np.geomspace(1e-6, 1, ridges).tolist()}
        path = folder / f"{label}-{rows}-{classes}.toml"
        ours = measure(*sweep_command(path, trials, grid, [label], "classification" if classes else "regression"))
        theirs = measure(sys.executable, "-c", PEER, folder / "table.npz", label, trials, json.dumps(grid))
        best = float(sweep.open(path.with_suffix(".zarr")).holdout_error.mean("trial").min())
        print(
            f"{label:10}{rows:8,} × {columns:3}{rank:6}{classes or '':9}{ours.seconds:10.1f}{theirs.seconds:11.1f}"
            f"{theirs.seconds / ours.seconds:8.1f}   {best:.4f}, {float(theirs.output):.4f}"
        )


def hinge_paths(folder: Path, rows: int, rank: int, ridges: int) -> None:
    """Compare the support vector machine's solver with `LinearSVC` at its defaults, in CPU seconds on one thread."""
    write_table(folder / "table.npz", rows, 16, classes=2)
    data, grid = np.load(folder / "table.npz"), np.geomspace(1e-6, 1, ridges)
    features = Nystroem(gamma=1 / 32, n_components=rank, random_state=0).fit_transform(data["X"].astype(float))
    signs = 2.0 * data["y"] - 1
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        start = time.process_time()
        ours = [machine.coefficients for machine in hinge_path(features, signs, grid)]
        middle = time.process_time()
        peers = [
            LinearSVC(loss="hinge", C=1 / (2 * rows * ridge), fit_intercept=False, random_state=0) for ridge in grid
        ]
        theirs = [peer.fit(features, signs).coef_[0] for peer in peers]
        end = time.process_time()

    def objectives(fits: list[np.ndarray]) -> np.ndarray:
        return np.maximum(1 - signs * (fits @ features.T), 0).mean(axis=1) + grid * np.vecdot(fits, fits)

    excess = (objectives(theirs) / objectives(ours)).max() - 1
    print(f"Hinge loss: {rows:,} rows, M = {rank}, {ridges} ridges: {middle - start:.2f} s", end=", ")
    print(f"against {end - middle:.2f} s for LinearSVC, whose objective is up to {excess:.2%} higher")


def embeddings(folder: Path, rows: int, columns: int, ranks: list[int], sizes: list[int]) -> None:
    write_table(folder / "table.npz", rows, columns)
    grid = {"M": ranks, "N": sizes, "ridge": np.geomspace(1e-6, 1, 13).tolist()}
    whole = measure(*sweep_command(folder / "embeddings.toml", 2, grid, list(KERNELS)))
    print(f"Embeddings: {rows:,} × {columns} float32; {', '.join(KERNELS)}; M = {ranks}, N = {sizes}, 2 trials")
    print(f"{whole.seconds:.1f} s, and {whole.peak_megabytes:,.0f} MB in the largest process, driver or worker")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to check that it runs")
    parser.add_argument("--embeddings", action="store_true", help="only the large table")
    parser.add_argument("--classes", action="store_true", help="only the classifiers")
    options = parser.parse_args()
    mode = "quick" if options.quick else "full"
    with tempfile.TemporaryDirectory() as scratch:
        if not options.embeddings:
            learning_curves(Path(scratch), CURVES["classes" if options.classes else mode], **CURVE_GRIDS[mode])
        if options.classes or options.quick:
            hinge_paths(Path(scratch), *HINGE[mode])
        if not options.classes:
            embeddings(Path(scratch), *EMBEDDINGS[mode])
