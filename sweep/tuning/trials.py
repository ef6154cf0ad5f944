"""Scoring candidates on a cluster, and keeping each score so that a search can resume."""

import hashlib
import json
from contextlib import suppress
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
from sweep.store.storage.location import Location
from sweep.tuning.folds import RIDGES, Split, fold_errors, rank_ladder

FORMAT = 1
"""Raise it with any change to the numbers that a recipe gives, so that older scores are left aside."""
TASKS_IN_FLIGHT = 2000


@dataclass(frozen=True, eq=False)
class Trial:
    """One kernel's cross-validated error at every rank and ridge."""

    candidate: Recipe
    errors: Array
    """Over (`ranks`, `ridges`): the mean over folds of the mean squared error. NaN where it is unresolved."""

    @property
    def ranks(self) -> Array:
        return rank_ladder(self.candidate.rank)

    @property
    def ridges(self) -> Array:
        return RIDGES

    @cached_property
    def _resolved(self) -> Array:
        return np.where(np.isnan(self.errors), np.inf, self.errors)

    @property
    def cv_error(self) -> float:
        """The least of `errors`, or infinity where all are NaN."""
        return float(self._resolved.min())

    @property
    def best(self) -> Recipe:
        """The candidate at the rank and ridge that give `cv_error`. A tie goes to the lower rank."""
        rank, ridge = np.unravel_index(self._resolved.argmin(), self.errors.shape)
        return self.candidate.model_copy(update={"rank": int(self.ranks[rank]), "ridge": float(RIDGES[ridge])})


class Journal:
    """A file for each trial, named by a hash of all that decides its errors: no other search can mistake it."""

    def __init__(self, location: Location | None, table_digest: str, split: Split) -> None:
        self.location = location
        self.folder = _digest(FORMAT, table_digest, _digest(split.folds.tolist()), RIDGES.tolist())

    def load(self, candidate: Recipe) -> Trial | None:
        content = self.location and self.location.read(self._key(candidate))
        # A file that a power cut left unfinished only means that its trial runs again.
        with suppress(ValueError):
            return Trial(candidate, np.array(json.loads(content), float)) if content else None
        return None

    def save(self, trial: Trial) -> None:
        if self.location:
            self.location.write(self._key(trial.candidate), json.dumps(trial.errors.tolist()).encode())

    def _key(self, candidate: Recipe) -> str:
        return f"{self.folder}/{_digest(candidate.model_dump())}.json"


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class Scorer:
    """Sends the table to each worker once, and then runs tasks on it."""

    def __init__(self, client: Client, split: Split, journal: Journal, progress: Any) -> None:
        self.client, self.journal, self.progress = client, journal, progress
        self.folds = range(split.folds.max() + 1)
        self.watch = StallWatch(client, "the table", "Use fewer workers, give each more memory, or lower max_rank")
        self.split = broadcast(Sealed(split), self.watch)
        self.trials: list[Trial] = []
        self.resumed = 0
        self._known: dict[Recipe, Trial] = {}

    def submit(self, task: Any, *arguments: Any) -> Future:
        """Run `task(split, *arguments)` on a worker."""
        return self.client.submit(_call, task, self.split, Sealed(arguments), pure=False)

    def gather(self, futures: list[Future]) -> list[Any]:
        wait_for(futures, self.watch)
        return self.client.gather(futures)

    def score(self, candidates: list[Recipe]) -> list[Trial]:
        for batch in spans(len(candidates), TASKS_IN_FLIGHT // len(self.folds)):
            running = {}
            for candidate in dict.fromkeys(candidates[batch]):
                if candidate in self._known:
                    continue
                if trial := self.journal.load(candidate):
                    self._known[candidate] = trial
                    self.resumed += 1
                else:
                    running[candidate] = [self.submit(fold_errors, candidate, fold) for fold in self.folds]
            self.progress.update(batch.stop - batch.start - len(running))
            for candidate, futures in running.items():
                self._known[candidate] = Trial(candidate, np.mean(self.gather(futures), axis=0))
                self.journal.save(self._known[candidate])
                self.progress.update()
        trials = [self._known[candidate] for candidate in candidates]
        self.trials += trials
        return trials


def _call(task: Any, split: Sealed, arguments: Sealed) -> Any:
    with single_threaded():
        return task(split.content, *arguments.content)
