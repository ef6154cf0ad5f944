"""The driver's record of a run's workers. Each is checked before it gets a task, and is sent the kernels once."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from dask.utils import format_bytes
from distributed import Client, Future, KilledWorker
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.cluster.on_worker import PackedKernels, installed_version, unpack, why_unusable
from sweep.execution.cluster.sending import send
from sweep.execution.cluster.stalls import INSTALL, POLL_SECONDS, SCHEDULER_LOST, StallWatch
from sweep.store.storage.location import Location

BATCH_REMEDY = "Read the jobs' logs, and raise cluster.memory (or cluster.walltime, if they ran out of time)"


@dataclass
class WorkerRecord:
    """What the driver knows of one Dask worker."""

    address: str
    threads: int
    futures: set[Future] = field(default_factory=set)
    """The tasks that the worker has been given and has not finished."""
    kernels: Future | None = None
    """The worker's own unpacked copy of the kernels' problems."""
    is_unreachable: bool = False
    """Whether a send has failed since the last refresh. Another send to a dead worker would wait for a time-out."""


class WorkerRegistry:
    """The workers that a run may use, on a local, remote or batch cluster.

    `token` identifies the run in the store's lock. On a batch cluster, `maintain_jobs` replaces jobs that have ended.
    """

    def __init__(
        self,
        client: Client,
        location: Location,
        token: str,
        packed_kernels: PackedKernels,
        maintain_jobs: Callable[[], None] | None = None,
    ) -> None:
        self.client, self.location, self.token = client, location, token
        self.packed_kernels, self.maintain_jobs = packed_kernels, maintain_jobs
        self.workers: dict[str, WorkerRecord] = {}
        """The usable workers by address, oldest first."""
        self.refused: dict[str, str] = {}
        """The reason why each of the other workers cannot be used, by address."""
        self.sent_kernels: Future | None = None
        self.placeholder_task: Future | None = None
        size = format_bytes(sum(frame.nbytes for frame in packed_kernels.frames))
        remedy = BATCH_REMEDY if maintain_jobs else "Use fewer workers or give each more memory"
        self.watch = StallWatch(client, f"the run's kernels ({size})", f"{remedy}, or run fewer or smaller kernels")

    def wait_for_first(self) -> None:
        """Wait for the first workers to connect. Raises InputError if any of them cannot be used."""
        self.refresh(strict=True)
        while not self.workers:
            time.sleep(POLL_SECONDS)
            self.refresh(strict=True)

    def refresh(self, strict: bool = False) -> list[WorkerRecord]:
        """Add the workers that have connected, and return those that have gone.

        A new worker that cannot be used is left out. With `strict`, it raises InputError instead.
        """
        if self.maintain_jobs:
            self.maintain_jobs()
        self.watch.check()
        try:
            if self.client.status != "running":
                raise ConnectionError
            present = self.client.nthreads()
            new = [address for address in present if address not in self.workers and address not in self.refused]
            answers = {}
            if new:
                arguments = self.location.url, self.token, installed_version()
                answers = self.client.run(why_unusable, *arguments, workers=new, on_error="return")
        except OSError:
            raise RunError(SCHEDULER_LOST) from None
        for address, answer in answers.items():
            if answer is None:
                self.workers[address] = WorkerRecord(address, present[address])
            elif not isinstance(answer, OSError):
                fault = answer if isinstance(answer, str) else f"cannot import krr-sweep ({answer}). {INSTALL}"
                self.refused[address] = f"The worker at {address} {fault}."
                if strict:
                    raise InputError(self.refused[address])
                tqdm.write(f"Leaving out a worker. {self.refused[address]}", sys.stderr)
        if present and present.keys() <= self.refused.keys():
            raise RunError(f"No usable worker is left. {self.refused[next(iter(present))]}")
        gone = [self.workers.pop(address) for address in list(self.workers) if address not in present]
        for worker in self.workers.values():
            worker.is_unreachable = False
        if self.workers:
            self.placeholder_task = None
        elif self.placeholder_task is None:
            tqdm.write("Waiting for workers.", sys.stderr)
            # An adaptive cluster starts no worker until some task waits for one.
            self.placeholder_task = self.client.submit(int, pure=False)
        return gone

    def kernels_on(self, worker: WorkerRecord, on_arrival: Callable[[Future], None]) -> Future | None:
        """Return the future of the worker's own copy of the kernels, or None until that has arrived.

        The driver sends one copy, and workers fetch it from each other. A worker gets no task that needs the kernels
        before it has them, so that no task is blamed if receiving them kills the worker.
        """
        if worker.is_unreachable:
            return None
        if worker.kernels is None or worker.kernels.status in ("cancelled", "lost"):
            worker.kernels = None
            if self.sent_kernels is None or self.sent_kernels.status != "finished":
                try:
                    self.sent_kernels = send(self.client, self.packed_kernels, worker.address)
                except OSError as error:
                    worker.is_unreachable = True
                    self.watch.record_failed_send(worker.address, error)
                    return None
            worker.kernels = self.client.submit(unpack, self.sent_kernels, workers=[worker.address], pure=False)
            worker.kernels.add_done_callback(on_arrival)
        status = worker.kernels.status
        # An ordinary error in unpacking them becomes the error of each task.
        if status == "finished" or (status == "error" and not isinstance(worker.kernels.exception(), KilledWorker)):
            return worker.kernels
        return None
