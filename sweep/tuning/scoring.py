"""Scores the candidates of a search on a Dask cluster. A candidate is a kernel with its features and top rank."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from distributed import Client, Future

from sweep.arrays import Array, spans
from sweep.execution.cluster.broadcast import broadcast, wait_for
from sweep.execution.cluster.on_worker import Sealed, single_threaded
from sweep.execution.cluster.stalls import StallWatch
from sweep.learners.model import Recipe
from sweep.tuning.folds import RIDGES, SplitTable, fold_errors, scored_ranks
from sweep.tuning.journal import Journal

MAX_SUBMITTED_TASKS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class ScoredCandidate:
    """One kernel's cross-validated error at every rank and ridge. These are the items of `search_.trials`.

    Attributes
    ----------
    candidate : Recipe
        The kernel, its features and the top rank.
    errors : ndarray
        The mean over folds of the mean squared error, over (`ranks`, `ridges`). It is NaN where the ridge is lost in
        round-off.
    """

    candidate: Recipe
    errors: Array

    def __repr__(self) -> str:
        return f"ScoredCandidate(cv_error={self.cv_error:.4g}, best={self.best!r})"

    @property
    def ranks(self) -> Array:
        """The rank of each row of `errors`."""
        return scored_ranks(self.candidate.rank)

    @property
    def ridges(self) -> Array:
        """The ridge of each column of `errors`."""
        return RIDGES

    @cached_property
    def _errors_or_infinity(self) -> Array:
        return np.where(np.isnan(self.errors), np.inf, self.errors)

    @property
    def cv_error(self) -> float:
        """The least of `errors`, or infinity where all are NaN."""
        return float(self._errors_or_infinity.min())

    @property
    def best(self) -> Recipe:
        """The candidate at the rank and ridge that give `cv_error`. A tie goes to the lower rank."""
        rank, ridge = np.unravel_index(self._errors_or_infinity.argmin(), self.errors.shape)
        return self.candidate.model_copy(update={"rank": int(self.ranks[rank]), "ridge": float(RIDGES[ridge])})


class Scorer:
    """Sends the table to each worker once, and then runs tasks on it."""

    def __init__(self, client: Client, split: SplitTable, journal: Journal, progress: Any) -> None:
        self.client, self.journal, self.progress = client, journal, progress
        self.folds = range(split.folds.max() + 1)
        self.watch = StallWatch(client, "the table", "Use fewer workers, give each more memory, or lower max_rank")
        self.split = broadcast(Sealed(split), self.watch)
        self.trials: list[ScoredCandidate] = []
        self.resumed = 0
        self._known: dict[Recipe, ScoredCandidate] = {}

    def submit(self, task: Any, *arguments: Any) -> Future:
        """Run `task(split, *arguments)` on a worker."""
        return self.client.submit(_call, task, self.split, Sealed(arguments), pure=False)

    def gather(self, futures: list[Future]) -> list[Any]:
        """Wait for the tasks, and return their results."""
        wait_for(futures, self.watch)
        return self.client.gather(futures)

    def score(self, candidates: list[Recipe]) -> list[ScoredCandidate]:
        """Cross-validate each candidate, unless this search or the journal has its errors already."""
        for batch in spans(len(candidates), MAX_SUBMITTED_TASKS // len(self.folds)):
            running = {}
            for candidate in dict.fromkeys(candidates[batch]):
                if candidate in self._known:
                    continue
                errors = self.journal.load(candidate)
                if errors is None:
                    running[candidate] = [self.submit(fold_errors, candidate, fold) for fold in self.folds]
                else:
                    self._known[candidate] = ScoredCandidate(candidate, errors)
                    self.resumed += 1
            self.progress.update(batch.stop - batch.start - len(running))
            for candidate, futures in running.items():
                errors = np.mean(self.gather(futures), axis=0)
                self._known[candidate] = ScoredCandidate(candidate, errors)
                self.journal.save(candidate, errors)
                self.progress.update()
        scored = [self._known[candidate] for candidate in candidates]
        self.trials += scored
        return scored


def _call(task: Any, split: Sealed, arguments: Sealed) -> Any:
    with single_threaded():
        return task(split.content, *arguments.content)
