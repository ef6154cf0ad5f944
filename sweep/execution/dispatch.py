"""Feeding tasks to a cluster, a bounded number at a time, and dealing with those that fail."""

from collections.abc import Iterable, Mapping
from typing import Any

from distributed import Client, Future, KilledWorker, as_completed

from sweep.execution.task import Task, execute
from sweep.problems.problem import Kernel
from sweep.store.arrays import Store
from sweep.store.failures import record_failure

TASKS_PER_THREAD = 3


class Dispatcher:
    def __init__(self, client: Client, store: Store, token: str, kernels: Mapping[int, Kernel], progress: Any) -> None:
        self.client, self.store, self.token, self.progress = client, store, token, progress
        self.kernels = {index: client.scatter([(kernel,)], hash=False)[0] for index, kernel in kernels.items()}
        self.failures = 0

    def run(self, tasks: Iterable[Task]) -> None:
        """Carry out those of `tasks` that the store still needs."""
        limit = TASKS_PER_THREAD * max(1, sum(self.client.nthreads().values()))
        running: dict[Future, Task] = {}
        finished = as_completed(loop=self.client.loop)
        suspects: list[Task] = []

        def collect() -> None:
            future = next(finished)
            task, error = running.pop(future), future.exception()
            if isinstance(error, KilledWorker):
                suspects.append(task)
            else:
                self._finish(task, error)

        for task in tasks:
            if not task.is_needed(self.store):
                self.progress.total -= task.seconds
                continue
            future = self._submit(task)
            running[future] = task
            finished.add(future)
            if len(running) >= limit:
                collect()
        while running:
            collect()
        # Dask blames every task on a worker that dies, so each suspect gets a trial of its own.
        for task in suspects:
            self._finish(task, self._submit(task).exception())

    def _submit(self, task: Task) -> Future:
        kernel: Any = self.kernels[task.kernel] if task.needs_kernel else ({},)
        return self.client.submit(_execute, _Opaque((task, self.store.location, self.token)), kernel, pure=False)

    def _finish(self, task: Task, error: BaseException | None) -> None:
        if error is not None:
            self.failures += 1
            record_failure(self.store.location, task.describe(self.store.layout), f"{type(error).__name__}: {error}")
            task.save(self.store, self.token, task.failure_marks(self.store))
        self.progress.update(min(task.seconds, self.progress.total - self.progress.n))


class _Opaque:
    """Keeps Dask from taking an argument apart in search of futures."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _execute(call: _Opaque, kernel: tuple[Kernel]) -> None:
    task, location, token = call.content
    execute(task, location, token, kernel[0])
