"""The workers of a run: each is checked before it gets a task, and is sent the kernels once."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from distributed import Client, Future, Scheduler
from tqdm import tqdm

from sweep.errors import InputError, RunError
from sweep.execution.on_worker import Parcel, find_fault, release, unpack
from sweep.store.location import Location

INSTALL = "Install the same version of krr-sweep on the scheduler and every worker"
POLL_SECONDS = 0.25
SCATTER_WAIT_SECONDS = 2


@dataclass
class Worker:
    address: str
    threads: int
    futures: set[Future] = field(default_factory=set)
    kernels: Future | None = None


class Crew:
    def __init__(
        self, client: Client, location: Location, token: str, parcel: Parcel, upkeep: Callable[[], None] | None = None
    ) -> None:
        self.client, self.location, self.token, self.parcel, self.upkeep = client, location, token, parcel, upkeep
        self.workers: dict[str, Worker] = {}
        """Oldest first."""
        self.refused: dict[str, str] = {}
        self.source: Future | None = None
        self.demand: Future | None = None
        self.is_own_scheduler = isinstance(getattr(client.cluster, "scheduler", None), Scheduler)

    def assemble(self) -> None:
        """Wait for the first workers, and refuse the cluster if any of them is unfit."""
        if not self.is_own_scheduler:
            try:
                self.client.run_on_scheduler(release)
            except ImportError as error:
                raise InputError(f"The scheduler cannot import krr-sweep ({error}). {INSTALL}.") from None
        self.refresh(strict=True)
        while not self.workers:
            time.sleep(POLL_SECONDS)
            self.refresh(strict=True)

    def refresh(self, strict: bool = False) -> list[Worker]:
        """Take on new workers, and give those that have gone. Unless `strict`, unfit ones are only left out."""
        if self.upkeep:
            self.upkeep()
        try:
            if self.client.status != "running":
                raise ConnectionError
            present = self.client.nthreads()
            new = [address for address in present if address not in self.workers and address not in self.refused]
            call = (find_fault, self.location.url, self.token, release()) if new else ()
            verdicts = self.client.run(*call, workers=new, on_error="return") if new else {}
        except OSError:
            raise RunError("The Dask scheduler was lost. Finished cells are kept: run the sweep again.") from None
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
        if self.workers:
            self.demand = None
        elif self.demand is None:
            tqdm.write("Waiting for workers.", sys.stderr)
            # An adaptive cluster starts no worker until some task waits for one.
            self.demand = self.client.submit(int, pure=False)
        return gone

    def kernels_on(self, worker: Worker) -> Future | None:
        """The worker's own copy of the kernels, or None if it was lost as they were sent.

        The driver sends one copy, and workers fetch it from each other.
        """
        if worker.kernels is None or worker.kernels.status in ("cancelled", "lost"):
            worker.kernels = None
            # A scheduler raises KeyError for a worker that it has just lost.
            with suppress(OSError, KeyError):
                if self.source is None or self.source.status != "finished":
                    self.source = self.client.scatter(
                        self.parcel,
                        workers=[worker.address],
                        hash=False,
                        direct=self.is_own_scheduler,
                        timeout=SCATTER_WAIT_SECONDS,
                    )
                worker.kernels = self.client.submit(unpack, self.source, workers=[worker.address], pure=False)
        return worker.kernels
