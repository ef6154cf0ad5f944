"""Builds the record of earlier tables that `sweep tune --order similar` uses, and measures what it gains.

python -m benchmarks.metalearning [compare|record|cost] [--store FOLDER]

`compare` reads only the record. The others need the dependency group `benchmark`. `record` resumes from its store, so
delete that after a change to how models are fitted.
"""

import argparse
import json
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import boosting
from sweep.learners.lengthscales import FEW_ROWS, can_fit_noise
from sweep.learners.splitting import HOLDOUT
from sweep.store.storage.location import Location
from sweep.tuning.folds import SplitTable
from sweep.tuning.journal import Journal
from sweep.tuning.learned import scoring
from sweep.tuning.learned.candidates import CANDIDATES, Candidate
from sweep.tuning.metalearning.description import describe
from sweep.tuning.metalearning.ordering import best_order, ordered_candidates, similarities
from sweep.tuning.metalearning.record import RECORD, EarlierTable, read_record
from sweep.tuning.running import _score_linear
from sweep.tuning.scoring import Scorer
from sweep.tuning.search import prepare
from sweep.tuning.tasks import held_out_residuals
from sweep.tuning.workers.threads import thread_workers

TABLES = [
    *(table for tables in boosting.TABLES.values() for table in tables),
    ("datasets", "ChickWeight", "weight", ["Chick"]),
    ("AER", "Grunfeld", "invest", []),
    ("Ecdat", "Electricity", "cost", []),
    ("Ecdat", "Gasoline", "lgaspcar", []),
    ("mosaicData", "Galton", "height", ["family"]),
    ("mosaicData", "Births78", "births", ["date", "year", "wday"]),
    ("robustbase", "NOxEmissions", "LNOx", []),
    ("openintro", "bdims", "wgt", []),
    ("modeldata", "biomass", "HHV", ["sample", "dataset"]),
    ("modeldata", "chem_proc_yield", "yield", []),
    ("nlme", "MathAchieve", "MathAch", ["School"]),
    ("lme4", "cake", "angle", ["temp"]),
    ("MASS", "gilgais", "e80", []),
]
# Tables that share rows, or that measure much the same thing, are left out together.
FAMILIES = {
    "Boston housing": ["Boston", "hprice2"],
    "house prices": ["SaratogaHouses", "Sacramento", "HousePrices", "kielmc"],
    "wages": ["Wage", "CPS1988", "wage1", "wagepan", "Males"],
    "baseball salaries": ["Hitters", "mlb1"],
    "fuel economy": ["Auto", "mpg"],
    "US states by year": ["Cigar", "Fatalities", "Guns", "Produc"],
    "school scores": ["CASchools", "meap93"],
    "New York airports": ["flights", "weather"],
    "body measurements": ["ais", "bdims"],
}
CREDIT = (
    "Each source is a table of the R package that it names, whose documentation credits those who collected the data. "
    "The tables were read from Vincent Arel-Bundock's Rdatasets collection. This file holds none of their rows."
)
MOST_TRAINING_ROWS, MOST_TEST_ROWS = 1200, 3000
RESAMPLES = 10_000


def score_table(table: tuple, store: Path) -> EarlierTable:
    """Describe a table, and score the linear model and every candidate as a search does."""
    (training, test), (package, name, target, _) = boosting.load(*table), table
    given = {"categories": boosting.text_columns(training), "learned": len(CANDIDATES)}
    data, options, tested = prepare(training[:MOST_TRAINING_ROWS], target, given, test[:MOST_TEST_ROWS], local=False)
    split = SplitTable.draw(data, options, tested)
    journal = Journal(Location.of(store), data.digest, split)
    with thread_workers(split, 1, False) as workers:
        scorer = Scorer(workers, split, journal)
        _score_linear(scorer, options)
        scoring.score_learned(scorer, options, list(CANDIDATES))
    scores = {}
    for candidate, trial in zip([None, *CANDIDATES], scorer.trials, strict=True):
        errors = {
            "cv_error": trial.cv_error,
            "test_error": np.mean(held_out_residuals(split, trial.best, HOLDOUT) ** 2),
        }
        if candidate:
            unlearned = trial.candidate.model_copy(update={"function": candidate.kernel})
            errors["learning_error"] = journal.load(unlearned, f"lengthscales/{HOLDOUT}")["error"]
        scores[candidate.name if candidate else "linear"] = rounded(errors)
    family = next((family for family, names in FAMILIES.items() if name in names), name)
    print(name, flush=True)
    return EarlierTable(f"{package}::{name}", target, family, rounded(describe(split, options.seed)), scores)


def rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: float(f"{value:.5g}") for name, value in values.items()}


def write_record(store: Path) -> None:
    """Write the record into the package, with one line for each table."""
    lines = ",\n".join(json.dumps(asdict(score_table(table, store))) for table in TABLES)
    Path(str(RECORD)).write_text(f'{{"credit": {json.dumps(CREDIT)}, "tables": [\n{lines}\n]}}\n')


def replayed_error(table: EarlierTable, order: list[Candidate], learned: int | None) -> float:
    """Return the test error of the model that a search would choose, with this order and this option `learned`."""
    rows, columns = table.features["rows"], table.features["columns"]
    count = learned or (scoring.DEFAULT_COUNT_FOR_FEW_ROWS if rows < FEW_ROWS else scoring.DEFAULT_COUNT)
    trials = [table.scores[candidate.name] for candidate in order[:count]]
    if learned is None and not can_fit_noise(rows, columns):
        errors = [trial["learning_error"] for trial in trials]
        trials = [trial for at, trial in enumerate(trials) if errors[at] < min(errors[:at], default=np.inf)]
    return min([table.scores["linear"], *trials], key=lambda trial: trial["cv_error"])["test_error"]


def orders_without(table: EarlierTable, record: list[EarlierTable]) -> tuple[list[Candidate], list[Candidate]]:
    """Return the best fixed order and the order for similar tables, both chosen without this table's family."""
    others, candidates = [other for other in record if other.family != table.family], list(CANDIDATES)
    fixed = best_order(candidates, others, np.ones(len(others)))
    return fixed, best_order(candidates, others, similarities(table.features, others))


def paired(ratios: np.ndarray, record: list[EarlierTable]) -> dict:
    """Summarise each table's ratio of two errors, with a 95% interval from resampling whole families."""
    logs = pd.Series(np.log(ratios))
    families = logs.groupby([table.family for table in record]).agg(["sum", "size"]).to_numpy()
    sums, sizes = np.random.default_rng(0).choice(families, (RESAMPLES, len(families))).sum(axis=1).T
    low, high = np.exp(np.quantile(sums / sizes, [0.025, 0.975]))
    counts = {"better": sum(logs < 0), "worse": sum(logs > 0)}
    return {"ratio": np.exp(logs.mean()), "low": low, "high": high, **counts, "greatest": max(ratios)}


def compare(record: list[EarlierTable]) -> pd.DataFrame:
    """Compare the test errors of searches with different orders, leaving out one family at a time."""
    fixed, similar = zip(*(orders_without(table, record) for table in record), strict=True)
    default = [list(CANDIDATES)] * len(record)

    def errors(orders: Sequence[list[Candidate]], learned: int | None = None) -> np.ndarray:
        return np.array([replayed_error(table, order, learned) for table, order in zip(record, orders, strict=True)])

    ratios = {
        "similar / best fixed": errors(similar) / errors(fixed),
        "similar / best fixed, one candidate": errors(similar, 1) / errors(fixed, 1),
        "similar / default": errors(similar) / errors(default),
        "every candidate / default": errors(default, len(CANDIDATES)) / errors(default),
    }
    return pd.DataFrame.from_dict({name: paired(found, record) for name, found in ratios.items()}, orient="index")


def cost() -> pd.DataFrame:
    """Compare the CPU time of describing a table and ordering its candidates with that of the default search."""
    rows = {}
    for table in boosting.TABLES["reference"]:
        training, target = boosting.load(*table)[0], table[2]
        given = {"categories": boosting.text_columns(training), "order": "similar"}
        data, options, _ = prepare(training, target, given, None, local=False)
        split, start = SplitTable.draw(data, options), time.process_time()
        ordered_candidates(split, options)
        ordered = time.process_time()
        boosting.tuned(training, target)
        rows[table[1]] = {"ordering s": ordered - start, "search s": time.process_time() - ordered}
    return pd.DataFrame.from_dict(rows, orient="index").assign(share=lambda t: t["ordering s"] / t["search s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", nargs="?", choices=["compare", "record", "cost"], default="compare")
    parser.add_argument("--store", type=Path, default=Path("results/metalearning"), help="Where scores are kept.")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if given.mode == "cost":
        print(cost().round(3))
        return
    if given.mode == "record":
        write_record(given.store)
    record = read_record()
    print(f"{len(record)} tables in {len({table.family for table in record})} families")
    print(compare(record).round(3).to_string())
    order = best_order(list(CANDIDATES), record, np.ones(len(record)))
    print(
        "The order that all the tables give with equal weights:", *(candidate.name for candidate in order), sep="\n  "
    )


if __name__ == "__main__":
    main()
