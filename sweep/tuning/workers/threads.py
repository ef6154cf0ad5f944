"""Runs a search's tasks on threads, which start at once and share one copy of the table."""

import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from sweep.learners.progress import LISTENER
from sweep.linalg.threads import single_threaded
from sweep.tuning.folds import SplitTable
from sweep.tuning.workers.base import Progress, Task, Workers


class ThreadWorkers(Workers):
    """The threads of a pool."""

    def __init__(self, pool: ThreadPoolExecutor, split: SplitTable, shows_progress: bool) -> None:
        super().__init__(shows_progress)
        self.pool, self.split, self.is_stopped = pool, split, False

    def _results(self, tasks: list[Task], progress: Progress) -> Iterator[Any]:
        return self.pool.map(partial(self._call, progress), range(len(tasks)), tasks)

    def _call(self, progress: Progress, index: int, task: Task) -> Any:
        def follow(amount: int) -> None:
            # A thread cannot be interrupted, so it has to look for itself.
            if self.is_stopped:
                raise CancelledError
            progress.advance(index, amount)

        LISTENER.set(follow)
        with single_threaded():
            return task.function(self.split, *task.arguments)


@contextmanager
def thread_workers(split: SplitTable, count: int | None, shows_progress: bool) -> Iterator[Workers]:
    """Yield `count` threads, or one for each core, and stop their tasks afterwards."""
    if count is not None:
        # This imports Dask, which a search with the default options does without.
        from sweep.execution.planning import check_workers

        check_workers(count)
    pool = ThreadPoolExecutor(count or os.cpu_count())
    workers = ThreadWorkers(pool, split, shows_progress)
    try:
        yield workers
    finally:
        workers.is_stopped = True
        pool.shutdown(cancel_futures=True)
