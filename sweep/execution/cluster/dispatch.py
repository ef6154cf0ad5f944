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
from sweep.execution.cluster.workers import Worker, WorkerSet
from sweep.execution.tasks.task import Task
from sweep.store.arrays import Store
from sweep.store.storage.failures import MAX_RECORDED, read_failures, write_failures
from sweep.store.storage.faults import DamagedChunkError, DiskFullError
from sweep.store.storage.lock import LostLockError

TASKS_PER_THREAD = 2
DEATHS_ALLOWED = 3
REASON_LENGTH = 500


@dataclass
class _Attempt:
    task: Task
    alone: bool = False
    deaths: int = 0
    """How many workers were lost while it was their only task."""


class Dispatcher:
    def __init__(self, worker_set: WorkerSet, store: Store, progress: Any) -> None:
        self.worker_set, self.store, self.progress = worker_set, store, progress
        self.running: dict[Future, tuple[_Attempt, Worker]] = {}
        self.settled: SimpleQueue[Future] = SimpleQueue()
        self.ready: deque[_Attempt] = deque()
        self.suspects: deque[_Attempt] = deque()
        self.polled = monotonic()
        self.failed, self.has_lost_workers = 0, False
        self.reasons: dict[str, str] = {}

    def run(self, tasks: Iterable[Task]) -> None:
        fresh = map(_Attempt, tasks)
        try:
            while True:
                threads = sum(worker.threads for worker in self.worker_set.workers.values())
                self.ready.extend(islice(fresh, max(0, (TASKS_PER_THREAD + 1) * max(threads, 1) - len(self.ready))))
                if not (self.ready or self.running or self.suspects):
                    return
                self._deal(threads)
                self._collect()
        finally:
            for future in self.running:
                future.release()

    def _deal(self, threads: int) -> None:
        workers = self.worker_set.workers.values()
        for depth in range(1, TASKS_PER_THREAD + 1):
            # The last tasks wait for an idle thread, since behind a long task they would hold up the end.
            kept = threads if depth > 1 else 0
            for worker in workers:
                while len(worker.futures) < depth * worker.threads and len(self.ready) > kept:
                    if any(self.running[future][0].alone for future in worker.futures):
                        break
                    if not self._submit(self.ready, worker):
                        break
        # Suspects go last, and to the youngest workers, which are the furthest from a time limit.
        for worker in reversed(workers):
            if self.suspects and not self.ready and not worker.futures:
                self._submit(self.suspects, worker)

    def _submit(self, queue: deque[_Attempt], worker: Worker) -> bool:
        task, kernels = queue[0].task, None
        if task.needs_kernel and (kernels := self.worker_set.kernels_on(worker, self.settled.put)) is None:
            return False
        call = Sealed((task, self.store.location, self.worker_set.token))
        future = self.worker_set.client.submit(execute, call, kernels, workers=[worker.address], pure=False)
        self.running[future] = queue.popleft(), worker
        worker.futures.add(future)
        future.add_done_callback(self.settled.put)
        return True

    def _collect(self) -> None:
        """Wait briefly for tasks to end, and look for workers that have come or gone."""
        with suppress(Empty):
            self._settle(self.settled.get(timeout=POLL_SECONDS))
            while True:
                self._settle(self.settled.get_nowait())
        if monotonic() - self.polled >= POLL_SECONDS:
            self._poll()

    def _poll(self) -> None:
        for worker in self.worker_set.refresh():
            self._recall(worker)
        self.polled = monotonic()

    def _settle(self, future: Future) -> None:
        status = future.status
        if future in self.running and status not in ("finished", "error"):
            # Dask cancels a task whose kernels are lost, as they are when it kills the worker that has them.
            self._poll()
        if future not in self.running:
            return
        attempt, worker = self.running[future]
        error = future.exception() if status == "error" else None
        if isinstance(error, KilledWorker):
            self.worker_set.workers.pop(worker.address, None)
            self._recall(worker)
            return
        self._withdraw(future)
        if status not in ("finished", "error"):
            (self.suspects if attempt.alone else self.ready).append(attempt)
        elif isinstance(error, DiskFullError | DamagedChunkError | LostLockError):
            raise RunError(str(error)) from None
        else:
            self._finish(attempt.task, f"{type(error).__name__}: {error}" if error else None)

    def _withdraw(self, future: Future) -> _Attempt:
        attempt, worker = self.running.pop(future)
        worker.futures.remove(future)
        future.release()
        return attempt

    def _recall(self, worker: Worker) -> None:
        """Take back the tasks of a lost worker. Any of them may have killed it, so each will run alone."""
        self.has_lost_workers = True
        if worker.futures:
            self.worker_set.watch.record_death_in_task()
        for future in list(worker.futures):
            is_finished = future.status == "finished"
            attempt = self._withdraw(future)
            deaths = attempt.deaths + attempt.alone
            if is_finished:
                self._finish(attempt.task, None)
            elif deaths < DEATHS_ALLOWED:
                self.suspects.append(_Attempt(attempt.task, True, deaths))
            else:
                self._finish(
                    attempt.task, f"killed its worker {deaths} times while running alone, perhaps for lack of memory"
                )

    def _finish(self, task: Task, failure: str | None) -> None:
        self.worker_set.watch.record_progress()
        if failure:
            self.failed += 1
            if len(self.reasons) < MAX_RECORDED:
                self.reasons[task.describe(self.store.layout)] = " ".join(failure.split())[:REASON_LENGTH]
                earlier = read_failures(self.store.location)
                write_failures(self.store.location, self.reasons | earlier | self.reasons)
            task.save(self.store, self.worker_set.token, task.failure_marks(self.store))
        self.progress.update(max(0, min(task.seconds, self.progress.total - self.progress.n)))
