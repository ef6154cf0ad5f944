"""Stopping a run whose workers keep dying, or have all paused, so that no task finishes.

Deaths are counted in rounds. A round ends once all the workers that were busy at its start have gone, or all of them if
none was busy. So a thousand jobs that reach their time limit together make one round, and a worker that keeps dying
beside a healthy one makes none. Every finished task starts the count again.
"""

from collections import Counter
from time import monotonic
from typing import NamedTuple, NoReturn

from distributed import Client, Scheduler
from distributed.core import Status

from sweep.errors import InputError, RunError
from sweep.execution.cluster.local import LocalClient
from sweep.execution.cluster.sending import has_own_scheduler

INSTALL = "Install the same version of krr-sweep on the scheduler and every worker"
SCHEDULER_LOST = "The Dask scheduler was lost. Finished work is kept: run the command again."
POLL_SECONDS = 0.25
CHECK_SECONDS = 0.5
ROUNDS_ALLOWED = 4
"""The run stops after this many rounds of deaths with no task finished."""
ROUNDS_ALLOWED_IN_TASKS = 12
"""The limit on rounds when workers die during tasks.

It is higher, so that a few tasks that kill their workers are marked as failed without stopping the others.
"""
FAILED_SENDS_ALLOWED = 5
PAUSED_SECONDS = 60
"""The run stops once Dask has kept every worker paused for this long."""


class _ClusterState(NamedTuple):
    """What the scheduler knows of its workers. `present` and `busy` hold their addresses."""

    present: set[str]
    busy: set[str]
    last_death: float
    """When a worker last died, by the scheduler's clock, or 0 if none has."""
    is_paused: bool
    """Whether Dask has paused every worker, as it does when they are short of memory."""


def _read_state(dask_scheduler: Scheduler) -> _ClusterState:
    """Return the state of the workers.

    This runs on the scheduler, whose log has even the workers that came and went between two checks.
    """
    workers = dask_scheduler.workers
    deaths = (
        time
        for time, event in reversed(dask_scheduler.get_events("all"))
        if isinstance(event, dict) and event.get("action") == "remove-worker" and not event.get("expected")
    )
    paused = [worker.status == Status.paused and not worker.executing for worker in workers.values()]
    return _ClusterState(
        present=set(workers),
        busy={address for address, worker in workers.items() if worker.processing},
        last_death=next(deaths, 0),
        is_paused=bool(paused) and all(paused),
    )


class StallWatch:
    """Raises RunError when a cluster can make no more progress.

    For the error's message, `data` names what every worker must hold, and `remedy` says how to make room for it.
    """

    def __init__(self, client: Client, data: str, remedy: str) -> None:
        self.client, self.data, self.remedy = client, data, remedy
        self.round_start: _ClusterState | None = None
        self.failed_sends: Counter[str] = Counter()
        self.record_progress()
        if not has_own_scheduler(client):
            try:
                self.round_start = self._read()
            except ImportError as error:
                raise InputError(f"The scheduler cannot import krr-sweep ({error}). {INSTALL}.") from None

    def record_progress(self) -> None:
        """Note that a task has ended, which starts every count again."""
        self.rounds, self.round_start, self.has_died_in_task = 0, None, False
        self.checked = self.last_unpaused = monotonic()
        self.failed_sends.clear()

    def record_death_in_task(self) -> None:
        self.has_died_in_task = True

    def record_failed_send(self, address: str, error: OSError) -> None:
        """Count a failure to send data to a worker, and stop the run after too many.

        A worker that cannot allocate the data may drop the connection and live on. A time-out is not counted, since it
        comes from a paused worker.
        """
        if not isinstance(error, TimeoutError):
            self.failed_sends[address] += 1
        if self.failed_sends[address] >= FAILED_SENDS_ALLOWED:
            self._stop(f"The worker at {address} failed {FAILED_SENDS_ALLOWED} times to receive its data")

    def check(self) -> None:
        """Raise RunError if the run has stalled. Call it often while waiting."""
        if isinstance(self.client, LocalClient) and self.client.supervision.done():
            self.client.supervision.result()
        if monotonic() - self.checked < CHECK_SECONDS:
            return
        state = self._read()
        self.checked = monotonic()
        if not state.is_paused:
            self.last_unpaused = self.checked
        elif self.checked - self.last_unpaused > PAUSED_SECONDS:
            self._stop("Dask has paused every worker")
        start = self.round_start
        if start is None or state.last_death == start.last_death:
            self.round_start = state
        elif state.present.isdisjoint(start.busy or start.present):
            self.rounds, self.round_start = self.rounds + 1, state
        if self.rounds >= (ROUNDS_ALLOWED_IN_TASKS if self.has_died_in_task else ROUNDS_ALLOWED):
            self._stop(f"Workers keep dying: they were lost {self.rounds} times in a row with no task finished")

    def _read(self) -> _ClusterState:
        try:
            if self.client.status != "running":
                raise ConnectionError
            return self.client.run_on_scheduler(_read_state)
        except OSError:
            raise RunError(SCHEDULER_LOST) from None

    def _stop(self, event: str) -> NoReturn:
        raise RunError(
            f"{event}. The usual cause is too little memory, since each worker holds {self.data}. {self.remedy}. "
            "Finished work is kept."
        )
