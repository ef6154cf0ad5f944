"""The commands of SLURM and PBS that submit, list and cancel the jobs of one run."""

import getpass
import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

COMMAND_SECONDS = 120
TRANSIENT_FAULT = re.compile(
    r"timed out|time-?out|temporar|try again|busy|unable to contact|(cannot|could not|unable to) connect"
    r"|connection (refused|reset|failure|closed)|communication|zero bytes|(send|receive) failure|standby mode"
    r"|end of file|premature end|not responding|unexpected message|i/o error|no route to host",
    re.IGNORECASE,
)
"""Matches the messages of faults that may go away by themselves, such as a busy controller."""
SUBMITTED = re.compile(r"^(?:Submitted batch job )?(\d+)(?:(?: on cluster |;)(\S+)|\.\S+)?\s*$", re.MULTILINE)
"""Matches the output of sbatch or qsub. Its groups are the job's number and, if SLURM names one, its cluster."""


class JobId(NamedTuple):
    """A job's identity in the queue."""

    number: str
    cluster: str
    """The SLURM cluster or PBS server that has the job. It is empty for the default one."""


class QueueError(Exception):
    """A command of the queue failed. The message is the command's own, and `is_transient` says whether to retry."""

    def __init__(self, text: str, is_transient: bool = False) -> None:
        super().__init__(" ".join(text.split()).rstrip("."))
        self.is_transient = is_transient or bool(TRANSIENT_FAULT.search(text))


class Queue(ABC):
    """The commands of a batch system, for the jobs of one run.

    All those jobs are named `job_name`, so even a job whose submission gave no answer can be found.
    """

    submit_command: str

    def __init__(self, job_name: str, header: str) -> None:
        self.job_name = job_name
        self.clusters = self.requested_clusters(header) or [""]

    @abstractmethod
    def requested_clusters(self, header: str) -> list[str]:
        """Return the clusters, other than the default one, to which a job script with this header may go."""

    @abstractmethod
    def name_option(self) -> list[str]: ...

    @abstractmethod
    def list_command(self, cluster: str) -> list[str]: ...

    @abstractmethod
    def cancel_command(self, cluster: str, numbers: list[str]) -> list[str]: ...

    def submit(self, script: Path) -> JobId:
        output = _run([self.submit_command, *self.name_option(), str(script)])
        if not (found := SUBMITTED.search(output)):
            raise QueueError(f"it printed no job number, but {output!r}", is_transient=True)
        job = JobId(found[1], found[2] or self.clusters[0])
        if job.cluster not in self.clusters:
            # The default cluster may be this one, whose jobs would then be listed twice.
            self.clusters = [*filter(None, self.clusters), job.cluster]
        return job

    def list_jobs(self) -> tuple[set[JobId], set[str]]:
        """Return the run's waiting and running jobs, and the clusters that answered."""
        jobs, answered = set(), set()
        for cluster in self.clusters:
            with suppress(QueueError):
                numbers = re.findall(r"^\s*(\d+)", _run(self.list_command(cluster)), re.MULTILINE)
                jobs |= {JobId(number, cluster) for number in numbers}
                answered.add(cluster)
        return jobs, answered

    def cancel(self, jobs: Iterable[JobId]) -> set[JobId]:
        """Cancel the jobs, and return those that may remain because of a transient fault.

        Any other failure means that a job had already ended.
        """
        left = set(jobs)
        for cluster in {job.cluster for job in left}:
            there = {job for job in left if job.cluster == cluster}
            try:
                _run(self.cancel_command(cluster, sorted(job.number for job in there)))
            except QueueError as error:
                if error.is_transient:
                    continue
            left -= there
        return left


class Slurm(Queue):
    submit_command = "sbatch"

    def requested_clusters(self, header: str) -> list[str]:
        directives = re.findall(r"\s(?:--clusters?[=\s]|-M)\s*[\"']?([\w.,-]+)", header)
        names = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS") or "".join(directives[-1:])
        return [name for name in names.split(",") if name not in ("", "all")]

    def name_option(self) -> list[str]:
        return [f"--job-name={self.job_name}"]

    def list_command(self, cluster: str) -> list[str]:
        ours = [f"--user={getpass.getuser()}", f"--name={self.job_name}"]
        return ["squeue", *self._cluster_option(cluster), "--noheader", "--all", "--format=%i", *ours]

    def cancel_command(self, cluster: str, numbers: list[str]) -> list[str]:
        return ["scancel", *self._cluster_option(cluster), *numbers]

    def _cluster_option(self, cluster: str) -> list[str]:
        return [f"--clusters={cluster}"] if cluster else []


class Pbs(Queue):
    submit_command = "qsub"

    def requested_clusters(self, header: str) -> list[str]:
        return re.findall(r"\s-q\s*[\w.-]*@(\S+)", header)[-1:]

    def name_option(self) -> list[str]:
        return ["-N", self.job_name]

    def list_command(self, cluster: str) -> list[str]:
        server = ["-q", f"@{cluster}"] if cluster else []
        return ["qselect", *server, "-u", getpass.getuser(), *self.name_option()]

    def cancel_command(self, cluster: str, numbers: list[str]) -> list[str]:
        return ["qdel", *(f"{number}@{cluster}" if cluster else number for number in numbers)]


QUEUES: dict[str, type[Queue]] = {"slurm": Slurm, "pbs": Pbs}


def _run(command: list[str]) -> str:
    """Run a command of the queue and return its output. Raises QueueError if it fails."""
    # A user's defaults for squeue and scancel, such as SQUEUE_PARTITION, would hide the run's jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=environment,
            timeout=COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise QueueError(f"it gave no answer in {COMMAND_SECONDS} s", is_transient=True) from None
    except OSError as error:
        raise QueueError(str(error)) from None
    if result.returncode:
        raise QueueError(result.stderr or result.stdout or f"it ended with status {result.returncode}")
    return result.stdout
