"""Keeping a run's batch jobs in the queue: submitting them, replacing those that end, and cancelling them."""

import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from distributed import Scheduler, SchedulerPlugin
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.batch.queues import JobId, Queue, QueueError

QUEUE_POLL_SECONDS = 15
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 2, 60
SUBMISSIONS_TRIED = 10
"""A run with no job left stops after this many failed submissions in a row."""
CANCELLATIONS_TRIED = 3


class _ConnectionRecord(SchedulerPlugin):
    """Notes each job whose worker connects. Looking now and then would miss a worker that dies soon afterwards."""

    def __init__(self, connected: set[str]) -> None:
        self.connected = connected

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        self.connected.add(_job_of(scheduler.workers[worker].name))


def _job_of(worker_name: object) -> str:
    """Return the name of a worker's job. The workers of one job differ by a number after a hyphen."""
    return str(worker_name).partition("-")[0]


class Jobs:
    """Keeps `count` jobs in the queue for one run.

    `write_script` takes the name that a job's workers will have, and returns the path of the job's script. `logs` is
    the folder of the jobs' logs.
    """

    def __init__(
        self, queue: Queue, scheduler: Scheduler, write_script: Callable[[str], Path], count: int, logs: str
    ) -> None:
        self.queue, self.scheduler, self.write_script, self.logs = queue, scheduler, write_script, logs
        self.submitted: dict[str, JobId] = {}
        self.connected: set[str] = set()
        """The names of the jobs whose workers have connected at some time."""
        scheduler.add_plugin(_ConnectionRecord(self.connected))
        self.unsubmitted = count
        self.unconfirmed: list[str] = []
        """The names of the jobs whose submission gave an error, but which the queue may have accepted all the same."""
        self.failures = 0
        self.next_poll = 0.0

    def maintain(self) -> None:
        """Submit the jobs that are due. Call it often: it never sleeps, and asks the queue only now and then."""
        present = {_job_of(name) for name in list(self.scheduler.aliases)}
        is_settled = present >= self.submitted.keys() and not self.unsubmitted and not self.unconfirmed
        if is_settled or time.monotonic() < self.next_poll:
            return
        self.next_poll = time.monotonic() + QUEUE_POLL_SECONDS
        if self.submitted or self.unconfirmed:
            self._compare_with_queue()
        try:
            while self.unsubmitted:
                self._submit()
        except QueueError as error:
            self._pause_or_stop(error)
        if not self.submitted and not self.unsubmitted:
            raise self._error(
                f"The jobs ended before their workers connected; their logs are in {self.logs}. Check that the nodes "
                f"have {sys.executable} and this folder, that cluster.memory is enough to start a worker, and that "
                "cluster.interface is a network they can reach."
            )

    def _submit(self) -> None:
        name = f"job{uuid.uuid4().hex[:12]}"
        self.unconfirmed.append(name)
        self.submitted[name] = self.queue.submit(self.write_script(name))
        self.unconfirmed.pop()
        self.unsubmitted, self.failures = self.unsubmitted - 1, 0

    def _pause_or_stop(self, error: QueueError) -> None:
        """After a failed submission, put off the next one, or raise an error if trying again is of no use."""
        command = self.queue.submit_command
        self.failures += 1
        if not error.is_transient:
            self.unconfirmed.pop()
            # Jobs that are at work can still finish the run.
            if not (self.submitted and self.connected):
                raise self._error(f"{command} refused the job: {error}. Correct [cluster].") from None
        if not self.submitted and self.failures >= SUBMISSIONS_TRIED:
            raise RunError(
                f"{command} failed {self.failures} times in a row: {error}. Run the sweep again when the queue answers."
            ) from None
        if self.failures == 1:
            tqdm.write(f"{command} failed, and will be tried again: {error}.", sys.stderr)
        self.next_poll = time.monotonic() + min(FIRST_PAUSE_SECONDS * 2 ** (self.failures - 1), LONGEST_PAUSE_SECONDS)

    def _compare_with_queue(self) -> None:
        """Note the jobs that have ended, and find those that were accepted although their submission gave an error."""
        listed, answered = self.queue.list_jobs()
        for name, job in list(self.submitted.items()):
            if job.cluster in answered and job not in listed:
                del self.submitted[name]
                # A job that ended without ever connecting is not replaced, since the next would fare no better.
                if name in self.connected:
                    self.unsubmitted += 1
        unknown = sorted(listed - set(self.submitted.values()))
        while unknown and self.unconfirmed and self.unsubmitted:
            self.submitted[self.unconfirmed.pop()] = unknown.pop()
            self.unsubmitted, self.failures = self.unsubmitted - 1, 0
        # The remaining jobs were accepted so late that others have been submitted in their place.
        self.queue.cancel(unknown)

    def _error(self, message: str) -> Exception:
        """Return a RunError if a worker has ever connected.

        Otherwise the settings are at fault: return an InputError.
        """
        return RunError(message) if self.connected else InputError(message)

    def cancel(self) -> None:
        """Cancel all of the run's jobs, and tell the user if the queue does not answer."""
        left, is_listed = set(self.submitted.values()), not self.unconfirmed
        for attempt in range(CANCELLATIONS_TRIED):
            time.sleep(attempt * FIRST_PAUSE_SECONDS)
            if not is_listed:
                listed, answered = self.queue.list_jobs()
                left, is_listed = left | listed, answered == set(self.queue.clusters)
            left = self.queue.cancel(left)
            if is_listed and not left:
                return
        tqdm.write(f"The queue did not answer. Cancel any jobs named {self.queue.job_name} yourself.", sys.stderr)
