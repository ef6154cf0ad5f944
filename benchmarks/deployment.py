"""Measures how often the intervals of the default `sweep tune` cover new rows, and what `sweep predict` costs.

python -m benchmarks.deployment [synthetic|reference|untouched|subjects|times|small|predict]

The public tables need the dependency group `benchmark`.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import sweep
from benchmarks.boosting import MOST_TEST_ROWS, MOST_TRAINING_ROWS, TABLES, TRAINING_SHARE, load, text_columns
from benchmarks.measure import SWEEP, measure

LEVEL = 0.9
NOISES = {
    "even": lambda X: np.ones(len(X)),
    "rising": lambda X: 0.1 + 2 * X[:, 3],
    "in an unused column": lambda X: np.exp(3 * X[:, 7] - 1.5),
    "step": lambda X: np.where(X[:, 6] > 0.75, 3, 0.3),
    "corner": lambda X: np.where((X[:, 0] > 0.5) & (X[:, 6] > 0.5), 3, 0.5),
    "with the mean": lambda X: signal(X) ** 2 / 200,
    "slight": lambda X: 0.01 + 0.05 * X[:, 3],
}
# Each panel has its R package, its name, the target, the columns that are not inputs, the subject and the time.
PANELS = [
    ("Ecdat", "Cigar", "sales", [], "state", "year"),
    ("wooldridge", "airfare", "fare", ["lfare"], "id", "year"),
    ("wooldridge", "wagepan", "lwage", [], "nr", "year"),
    ("causaldata", "gapminder", "lifeExp", [], "country", "year"),
    ("AER", "Guns", "violent", [], "state", "year"),
    ("plm", "Produc", "unemp", [], "state", "year"),
    ("Ecdat", "Computers", "price", [], None, "trend"),
    ("modeldata", "hotel_rates", "avg_price_per_room", ["country", "agent", "company"], None, "arrival_date"),
    ("modeldata", "Chicago", "ridership", [], None, "date"),
]
SMALL_SIZES, SMALL_REPEATS = (20, 50, 150), 20


class Case(NamedTuple):
    """A table to tune on and new rows, with the options of the search and, where it is known, each new row's noise."""

    name: str
    training: pd.DataFrame
    test: pd.DataFrame
    target: str
    options: dict
    noise: np.ndarray | None = None


def signal(X: np.ndarray) -> np.ndarray:
    """Return Friedman's first function."""
    return 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]


def drawn_case(name: str, rows: int, seed: int = 0, by: str | None = None) -> Case:
    """Draw a table of eight columns. Rows come in subjects of ten if `by` is "split_by", and in order for "time"."""
    rng, total = np.random.default_rng(seed), rows + MOST_TEST_ROWS
    X, errors, side = rng.uniform(size=(total, 8)), rng.normal(size=total), np.arange(total)
    if by == "split_by":
        side = side // 10
        X[:, 2:], errors = X[side * 10, 2:], 0.9 * errors[side * 10] + 0.44 * rng.normal(size=total)
    noise = NOISES[name](X)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=signal(X) + noise * errors, **({by: side} if by else {}))
    return Case(f"{name}, {rows:,} rows", frame[:rows], frame[rows:], "y", {by: by} if by else {}, noise[rows:])


def synthetic() -> Iterator[Case]:
    for rows in (500, 2000):
        yield from (drawn_case(name, rows, seed) for seed, name in enumerate(NOISES))


def shuffled(tables: str) -> Iterator[Case]:
    for table in TABLES[tables]:
        yield Case(table[1], *load(*table), table[2], {})


def panels(by: str) -> Iterator[Case]:
    """Yield cases whose new rows are other subjects, or the latest tenth of the times."""
    yield from (drawn_case(name, 2000, by=by) for name in ("rising", "step"))
    for package, name, target, unused, subject, time in PANELS:
        frame = pd.concat(load(package, name, target, unused))
        if by == "time":
            frame = frame.drop(columns=[subject] if subject and frame[subject].nunique() > 100 else [])
            is_new = frame[time] > frame[time].sort_values().iloc[int(0.9 * len(frame))]
            is_new = is_new if is_new.any() else frame[time] == frame[time].max()
            training = frame[~is_new][:MOST_TRAINING_ROWS]
        elif subject:
            subjects = frame[subject].unique()
            count = int(min(TRAINING_SHARE, MOST_TRAINING_ROWS / len(frame)) * len(subjects))
            is_new = frame[subject].isin(subjects[count:])
            training = frame[~is_new]
        else:
            continue
        yield Case(name, training, frame[is_new], target, {by: time if by == "time" else subject})


def small() -> Iterator[Case]:
    for rows in SMALL_SIZES:
        yield from (drawn_case("rising", rows, seed) for seed in range(SMALL_REPEATS))


def tuned(case: Case) -> sweep.FiniteRankKRR:
    categories = [name for name in text_columns(case.training) if name not in case.options.values()]
    return sweep.tune(case.training, case.target, categories=categories, store=None, progress=False, **case.options)


def peer_noise(case: Case) -> np.ndarray:
    """Estimate each new row's noise without the intervals, from the errors of a random forest on the training rows."""
    from sklearn.ensemble import RandomForestRegressor

    inputs = pd.get_dummies(pd.concat([case.training, case.test]).drop(columns=[case.target, *case.options.values()]))
    seen, new, labels = inputs[: len(case.training)], inputs[len(case.training) :], case.training[case.target]
    forest = partial(RandomForestRegressor, 60, max_features=0.33, random_state=0)
    errors = abs(labels - forest(oob_score=True).fit(seen, labels).oob_prediction_)
    return forest(min_samples_leaf=10).fit(seen, errors).predict(new)


def coverage(case: Case, model: sweep.FiniteRankKRR, noise: np.ndarray) -> dict:
    """Return the shares of all the new rows, and of their noisiest quarter, that the intervals cover."""
    prediction, lower, upper = model.predict_interval(case.test, LEVEL)
    labels = case.test[case.target].to_numpy()
    is_covered, noisiest = (lower <= labels) & (labels <= upper), np.argsort(noise)[-len(noise) // 4 :]
    even_reach = np.quantile(abs(model.search_.held_out.residuals), LEVEL)
    return {
        "table": case.name,
        "new rows": len(labels),
        "covered": is_covered.mean(),
        "noisiest quarter": is_covered[noisiest].mean(),
        "with one width": (abs(labels - prediction) <= even_reach)[noisiest].mean(),
        "width ratio": (upper - lower).mean() / (2 * even_reach),
    }


def predict_costs() -> pd.DataFrame:
    """Measure `sweep predict --interval` as a whole process, on ever more rows."""
    case, costs = drawn_case("rising", 2000), []
    with TemporaryDirectory() as folder:
        model, new, out = tuned(case).save(Path(folder, "model")), Path(folder, "new.csv"), Path(folder, "out.csv")
        for rows in (10, 10**5, 10**6):
            case.test.sample(rows, replace=True, random_state=0).to_csv(new, index=False, float_format="%.6g")
            run = measure(*SWEEP, "predict", model, new, "--out", out, "--interval", LEVEL)
            costs.append({"rows": rows, "seconds": run.seconds, "peak MB": run.peak_megabytes})
    return pd.DataFrame(costs)


CASES: dict[str, Callable[[], Iterator[Case]]] = {
    "synthetic": synthetic,
    "reference": partial(shuffled, "reference"),
    "untouched": partial(shuffled, "untouched"),
    "subjects": partial(panels, "split_by"),
    "times": partial(panels, "time"),
    "small": small,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", nargs="?", choices=[*CASES, "predict"], default="synthetic")
    mode = parser.parse_args().mode
    warnings.simplefilter("ignore", UserWarning)
    if mode == "predict":
        print(predict_costs().to_string(index=False, float_format="{:.2f}".format))
        return
    rows = [coverage(one, tuned(one), peer_noise(one) if one.noise is None else one.noise) for one in CASES[mode]()]
    table = pd.DataFrame(rows).groupby("table", sort=False).mean()
    print(pd.concat([table, table.agg(["mean", "min", "max"])]).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
