"""Runs a search: it scores the candidates and the finalists, tests the winner, and fits it to every row."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

import numpy as np
from distributed import Client, KilledWorker
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.cluster.connection import connect
from sweep.features.featurizer import column_count
from sweep.kernels.base import Features, Kernel
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.model import Recipe
from sweep.store.metadata import ROOT_KEY
from sweep.store.storage.location import Location, StoreSource
from sweep.tables import Table
from sweep.tuning.folds import SplitTable, fit_every_row, squared_test_errors
from sweep.tuning.journal import Journal
from sweep.tuning.methods import METHODS, best_of_each_family
from sweep.tuning.options import Options
from sweep.tuning.outcome import Errors, Search, contenders
from sweep.tuning.scoring import ScoredCandidate, Scorer
from sweep.tuning.space import families

FINALISTS = 2
"""How many kernels are scored again at the top rank. Rougher kernels gain more from rank, so the order can change."""


def run_search(
    table: Table,
    options: Options,
    store: StoreSource | None,
    workers: int | None,
    client: Client | str | None,
    progress: bool,
) -> Search:
    """Search for the best model of `table`. The other arguments are those of `sweep.tune`."""
    location = None if store is None else Location.of(store)
    if location and location.read(ROOT_KEY) is not None:
        raise InputError(f"{location} is a Zarr store. Give the search's scores a folder of their own with --store.")
    split = SplitTable.draw(table.inputs, table.labels, options.folds, options.holdout, options.seed, table.gaps)
    journal = Journal(location, table.digest, split)
    with (
        connect(workers, client) as client,
        _explaining_lost_work(),
        tqdm(
            total=1 + options.budget + FINALISTS, unit="trial", disable=None if progress else True, leave=False
        ) as bar,
    ):
        scorer = Scorer(client, split, journal, bar)
        # The linear model is a baseline for any table of numbers, whether or not it may win.
        baselines = {"linear": _score_linear(scorer, options, split)} if options.takes_vectors else {}
        _score_kernels(scorer, options, split)
        winner = min(contenders(scorer.trials, options), key=lambda trial: trial.cv_error)
        if not np.isfinite(winner.cv_error):
            raise RunError("No candidate has a finite error. Check the table for extreme values, or try other kernels.")
        tested = {"winner": winner, **baselines}
        tests = [scorer.submit(squared_test_errors, trial.best) for trial in tested.values()]
        model, *test_squares = scorer.gather([scorer.submit(fit_every_row, winner.best), *tests])
    errors = {
        name: Errors.of(trial.cv_error, squares, split)
        for (name, trial), squares in zip(tested.items(), test_squares, strict=True)
    }
    return Search(
        options=options,
        trials=scorer.trials,
        resumed=scorer.resumed,
        winner=winner,
        errors=errors["winner"],
        baselines={name: errors[name] for name in baselines} | {"mean": Errors.of_the_mean(split)},
        folds=split.folds,
        model=model,
        schema=table.schema,
    )


def _score_linear(scorer: Scorer, options: Options, split: SplitTable) -> ScoredCandidate:
    """Score ridge regression on the table's own columns."""
    rows, columns = split.inputs.shape
    rank = min(options.max_rank, rows, columns)
    # The principal axes of very many columns cost far more than landmarks do.
    features: Features = "eigen" if rank == columns else "nystroem"
    return scorer.score([_recipe(Linear(), features, rank, options)])[0]


def _score_kernels(scorer: Scorer, options: Options, split: SplitTable) -> None:
    """Score the candidates that the method chooses at the search rank, and then the finalists at the top rank."""
    top_rank = min(options.max_rank, len(split.labels))
    search_rank = min(options.search_rank, top_rank)
    space = families(options.kernels, column_count(split.inputs), search_rank)
    if not space:
        return

    def score(kernels: list[Kernel], rank: int = search_rank) -> list[float]:
        recipes = [_recipe(kernel, "nystroem", rank, options) for kernel in kernels]
        return [trial.cv_error for trial in scorer.score(recipes)]

    first = len(scorer.trials)
    METHODS[options.method](space, options.budget, options.seed, score)
    if top_rank > search_rank:
        ranked = sorted(scorer.trials[first:], key=lambda trial: trial.cv_error)
        score(best_of_each_family(trial.candidate.function for trial in ranked)[:FINALISTS], top_rank)


def _recipe(kernel: Kernel, features: Features, rank: int, options: Options) -> Recipe:
    return Recipe.parse({"function": kernel, "features": features, "rank": rank, "random_state": options.seed})


@contextmanager
def _explaining_lost_work() -> Iterator[None]:
    """Turn the death of a worker into an error that says how to resume."""
    try:
        yield
    except (KilledWorker, CancelledError, MemoryError):
        raise RunError(
            "A worker died or ran out of memory. Run the search again to resume it, with fewer workers or a lower "
            "max_rank if memory is short."
        ) from None
