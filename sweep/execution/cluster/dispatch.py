"""Feeding tasks to workers, a bounded number at a time, and dealing with those that fail.

Each task is tied to one worker. Dask would otherwise pass a fatal task from worker to worker as often as its own
settings allow, and blame the tasks that were queued beside it.
"""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from distributed import Future, KilledWorker

from sweep.errors import RunError
from sweep.execution.cluster.on_worker import Sealed, execute
from sweep.execution.cluster.stalls import POLL_SECONDS
from sweep.execution.cluster.workers import WorkerRecord, WorkerRegistry
from sweep.execution.tasks.task import Task
from sweep.store.arrays import Store
from sweep.store.storage.failures import MAX_RECORDED, read_failures, write_failures
from sweep.store.storage.faults import DamagedChunkError, DiskFullError
from sweep.store.storage.lock import LostLockError

TASKS_PER_THREAD = 2
"""How many tasks a worker's thread is given at once: one that runs, and one that waits."""
DEATHS_ALLOWED = 3
"""A task fails once this many workers have died while it was their only task."""
REASON_LENGTH = 500
"""The most characters of a failure's message that the store records."""


@dataclass
class _Attempt:
    """A task, with its history of lost workers."""

    task: Task
    alone: bool = False
    """Whether the task must be its worker's only one, because it may have killed an earlier worker."""
    deaths: int = 0
    """How many workers were lost while this was their only task."""


class Dispatcher:
    """Runs tasks on the registry's workers, advances the progress bar, and records failures in the store."""

    def __init__(self, registry: WorkerRegistry, store: Store, progress: Any) -> None:
        self.registry, self.store, self.progress = registry, store, progress
        self.running: dict[Future, tuple[_Attempt, WorkerRecord]] = {}
        self.ended: SimpleQueue[Future] = SimpleQueue()
        self.ready: deque[_Attempt] = deque()
        self.to_run_alone: deque[_Attempt] = deque()
        self.polled = monotonic()
        self.failed, self.has_lost_workers = 0, False
        self.reasons: dict[str, str] = {}
        """The message of each failed task, by the task's description."""

    def run(self, tasks: Iterable[Task]) -> None:
        """Run the tasks, and return once each has finished or failed. They are read only as workers need them."""
        unstarted = map(_Attempt, tasks)
        try:
            while True:
                threads = sum(worker.threads for worker in self.registry.workers.values())
                wanted = (TASKS_PER_THREAD + 1) * max(threads, 1)
                self.ready.extend(islice(unstarted, max(0, wanted - len(self.ready))))
                if not (self.ready or self.running or self.to_run_alone):
                    return
                self._assign_tasks(threads)
                self._collect()
        finally:
            for future in self.running:
                future.release()

    def _assign_tasks(self, threads: int) -> None:
        """Give waiting tasks to the workers that have room. `threads` counts the threads of all workers."""
        workers = self.registry.workers.values()
        for depth in range(1, TASKS_PER_THREAD + 1):
            # The last tasks wait for an idle thread, since behind a long task they would hold up the end.
            reserved = threads if depth > 1 else 0
            for worker in workers:
                while len(worker.futures) < depth * worker.threads and len(self.ready) > reserved:
                    if any(self.running[future][0].alone for future in worker.futures):
                        break
                    if not self._submit(self.ready, worker):
                        break
        # Tasks that must run alone go last, and to the youngest workers, which are the furthest from a time limit.
        for worker in reversed(workers):
            if self.to_run_alone and not self.ready and not worker.futures:
                self._submit(self.to_run_alone, worker)

    def _submit(self, queue: deque[_Attempt], worker: WorkerRecord) -> bool:
        """Send the first task of `queue` to the worker. Returns False if the worker still lacks the kernels."""
        task, kernels = queue[0].task, None
        if task.needs_kernel:
            kernels = self.registry.kernels_on(worker, self.ended.put)
            if kernels is None:
                return False
        call = Sealed((task, self.store.location, self.registry.token))
        future = self.registry.client.submit(execute, call, kernels, workers=[worker.address], pure=False)
        self.running[future] = queue.popleft(), worker
        worker.futures.add(future)
        future.add_done_callback(self.ended.put)
        return True

    def _collect(self) -> None:
        """Wait briefly for tasks to end, and look for workers that have come or gone."""
        with suppress(Empty):
            self._handle_ended(self.ended.get(timeout=POLL_SECONDS))
            while True:
                self._handle_ended(self.ended.get_nowait())
        if monotonic() - self.polled >= POLL_SECONDS:
            self._poll()

    def _poll(self) -> None:
        """Look for workers that have come or gone, and take back the tasks of those that have gone."""
        for worker in self.registry.refresh():
            self._requeue_tasks_of(worker)
        self.polled = monotonic()

    def _handle_ended(self, future: Future) -> None:
        """Act on a future that has ended: count its task, queue it again, or stop the run."""
        status = future.status
        if future in self.running and status not in ("finished", "error"):
            # Dask cancels a task whose kernels are lost, as they are when it kills the worker that has them.
            self._poll()
        if future not in self.running:
            return
        attempt, worker = self.running[future]
        error = future.exception() if status == "error" else None
        if isinstance(error, KilledWorker):
            self.registry.workers.pop(worker.address, None)
            self._requeue_tasks_of(worker)
            return
        self._withdraw(future)
        if status not in ("finished", "error"):
            queue = self.to_run_alone if attempt.alone else self.ready
            queue.append(attempt)
        elif isinstance(error, DiskFullError | DamagedChunkError | LostLockError):
            raise RunError(str(error)) from None
        else:
            self._finish(attempt.task, f"{type(error).__name__}: {error}" if error else None)

    def _withdraw(self, future: Future) -> _Attempt:
        """Remove a future from the running ones, and return its attempt."""
        attempt, worker = self.running.pop(future)
        worker.futures.remove(future)
        future.release()
        return attempt

    def _requeue_tasks_of(self, worker: WorkerRecord) -> None:
        """Take back the tasks of a lost worker. Any of them may have killed it, so each will run alone."""
        self.has_lost_workers = True
        if worker.futures:
            self.registry.watch.record_death_in_task()
        for future in list(worker.futures):
            is_finished = future.status == "finished"
            attempt = self._withdraw(future)
            deaths = attempt.deaths + 1 if attempt.alone else attempt.deaths
            if is_finished:
                self._finish(attempt.task, None)
            elif deaths < DEATHS_ALLOWED:
                self.to_run_alone.append(_Attempt(attempt.task, True, deaths))
            else:
                self._finish(
                    attempt.task, f"killed its worker {deaths} times while running alone, perhaps for lack of memory"
                )

    def _finish(self, task: Task, failure: str | None) -> None:
        """Count a task as over. If it failed, record the reason and mark its cells as failed."""
        self.registry.watch.record_progress()
        if failure:
            self.failed += 1
            if len(self.reasons) < MAX_RECORDED:
                self.reasons[task.describe(self.store.layout)] = " ".join(failure.split())[:REASON_LENGTH]
                earlier = read_failures(self.store.location)
                # This run's failures come first in the list, and their reasons replace those of earlier runs.
                write_failures(self.store.location, self.reasons | earlier | self.reasons)
            task.save(self.store, self.registry.token, task.failure_marks(self.store))
        self.progress.update(max(0, min(task.seconds, self.progress.total - self.progress.n)))
