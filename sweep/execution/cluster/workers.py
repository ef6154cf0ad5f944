"""The workers of a run: each is checked before it gets a task, and is sent the kernels once."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from dask.utils import format_bytes
from distributed import Client, Future, KilledWorker
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.cluster.on_worker import PackedKernels, find_fault, release, unpack
from sweep.execution.cluster.sending import send
from sweep.execution.cluster.stalls import INSTALL, POLL_SECONDS, SCHEDULER_LOST, StallWatch
from sweep.store.storage.location import Location

BATCH_REMEDY = "Read the jobs' logs, and raise cluster.memory (or cluster.walltime, if they ran out of time)"


@dataclass
class Worker:
    address: str
    threads: int
    futures: set[Future] = field(default_factory=set)
    kernels: Future | None = None
    is_silent: bool = False
    """Whether a send to it has failed since the last refresh. If it is dead, another would wait for a time-out."""


class WorkerSet:
    def __init__(
        self,
        client: Client,
        location: Location,
        token: str,
        packed_kernels: PackedKernels,
        upkeep: Callable[[], None] | None = None,
    ) -> None:
        self.client, self.location, self.token, self.packed_kernels, self.upkeep = (
            client,
            location,
            token,
            packed_kernels,
            upkeep,
        )
        self.workers: dict[str, Worker] = {}
        """Oldest first."""
        self.refused: dict[str, str] = {}
        self.source: Future | None = None
        self.demand: Future | None = None
        size = format_bytes(sum(frame.nbytes for frame in packed_kernels.frames))
        remedy = BATCH_REMEDY if upkeep else "Use fewer workers or give each more memory"
        self.watch = StallWatch(client, f"the run's kernels ({size})", f"{remedy}, or run fewer or smaller kernels")

    def assemble(self) -> None:
        """Wait for the first workers, and refuse the cluster if any of them is unfit."""
        self.refresh(strict=True)
        while not self.workers:
            time.sleep(POLL_SECONDS)
            self.refresh(strict=True)

    def refresh(self, strict: bool = False) -> list[Worker]:
        """Take on new workers, and give those that have gone. Unless `strict`, unfit ones are only left out."""
        if self.upkeep:
            self.upkeep()
        self.watch.check()
        try:
            if self.client.status != "running":
                raise ConnectionError
            present = self.client.nthreads()
            new = [address for address in present if address not in self.workers and address not in self.refused]
            call = (find_fault, self.location.url, self.token, release()) if new else ()
            verdicts = self.client.run(*call, workers=new, on_error="return") if new else {}
        except OSError:
            raise RunError(SCHEDULER_LOST) from None
        for address, verdict in verdicts.items():
            if verdict is None:
                self.workers[address] = Worker(address, present[address])
            elif not isinstance(verdict, OSError):
                fault = verdict if isinstance(verdict, str) else f"cannot import krr-sweep ({verdict}). {INSTALL}"
                self.refused[address] = f"The worker at {address} {fault}."
                if strict:
                    raise InputError(self.refused[address])
                tqdm.write(f"Leaving out a worker. {self.refused[address]}", sys.stderr)
        if present and present.keys() <= self.refused.keys():
            raise RunError(f"No fit worker is left. {self.refused[next(iter(present))]}")
        gone = [self.workers.pop(address) for address in list(self.workers) if address not in present]
        for worker in self.workers.values():
            worker.is_silent = False
        if self.workers:
            self.demand = None
        elif self.demand is None:
            tqdm.write("Waiting for workers.", sys.stderr)
            # An adaptive cluster starts no worker until some task waits for one.
            self.demand = self.client.submit(int, pure=False)
        return gone

    def kernels_on(self, worker: Worker, on_arrival: Callable[[Future], None]) -> Future | None:
        """The worker's own copy of the kernels, or None until it has arrived.

        The driver sends one copy, and workers fetch it from each other. A worker gets no task that needs the kernels
        before it has them, so that no task is blamed for a death that they caused.
        """
        if worker.is_silent:
            return None
        if worker.kernels is None or worker.kernels.status in ("cancelled", "lost"):
            worker.kernels = None
            if self.source is None or self.source.status != "finished":
                try:
                    self.source = send(self.client, self.packed_kernels, worker.address)
                except OSError as error:
                    worker.is_silent = True
                    self.watch.record_failed_send(worker.address, error)
                    return None
            worker.kernels = self.client.submit(unpack, self.source, workers=[worker.address], pure=False)
            worker.kernels.add_done_callback(on_arrival)
        status = worker.kernels.status
        # An ordinary error in unpacking them becomes the error of each task.
        if status == "finished" or (status == "error" and not isinstance(worker.kernels.exception(), KilledWorker)):
            return worker.kernels
        return None
