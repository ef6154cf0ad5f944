"""Workers as SLURM or PBS jobs, which are replaced as they reach their time limits."""

import getpass
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
from dask.utils import format_bytes, parse_bytes
from distributed import Client, LocalCluster, Security

from sweep.errors import InputError, RunError
from sweep.execution.clusters import PRIVATE_SCHEDULER
from sweep.store.faults import explained
from sweep.workflow.cluster import Cluster


def _import_job_types() -> dict[str, Any]:
    """Importing dask-jobqueue makes Ctrl-C exit with status 0, so the handler is put back."""
    handler = signal.getsignal(signal.SIGINT)
    from dask_jobqueue.pbs import PBSJob
    from dask_jobqueue.slurm import SLURMJob

    signal.signal(signal.SIGINT, handler)
    return {"slurm": SLURMJob, "pbs": PBSJob}


JOB_TYPES = _import_job_types()
LIST_JOBS = {"slurm": ["squeue", "--noheader", "--all", "--format=%i", "--user"], "pbs": ["qselect", "-u"]}
JOBS_FOLDER = Path("sweep-jobs")
QUEUE_POLL_SECONDS = 15
MEMORY_MARGIN = 2
LEAST_WORKER_BYTES = 2**30


@contextmanager
def batch_client(settings: Cluster, task_bytes: int) -> Iterator[tuple[Client, Callable[[], None]]]:
    """A client for newly submitted jobs, and a function to call often, which replaces those that have ended."""
    submit = JOB_TYPES[settings.type].submit_command
    if shutil.which(submit) is None:
        raise InputError(
            f"cluster.type = {settings.type!r} needs {submit}, which is not on this machine. "
            "Run on the cluster's login node, or run here with --workers."
        )
    memory = _job_memory(settings, task_bytes)
    interface = settings.interface or dask.config.get(f"jobqueue.{settings.type}.interface", None)
    with ExitStack() as stack:
        with explained(JOBS_FOLDER):
            JOBS_FOLDER.mkdir(exist_ok=True)
            keys = Path(stack.enter_context(TemporaryDirectory(prefix="keys-", dir=JOBS_FOLDER))).absolute()
        # The scheduler must listen on the cluster's network, and would run anyone's code: only our key lets one in.
        security = Security.temporary()
        arguments = ["--protocol", "tls", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        for part in ("ca_file", "cert", "key"):
            (keys / part).write_text(security.get_tls_config_for_role("worker")[part])
            arguments += [f"--tls-{part.replace('_', '-')}", shlex.quote(str(keys / part))]
        where: dict[str, Any] = {"interface": interface} if interface else {"host": "0.0.0.0"}
        try:
            cluster = LocalCluster(n_workers=0, security=security, protocol="tls://", **where, **PRIVATE_SCHEDULER)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"cluster.interface = {interface!r}: {error.__cause__ or error}.") from None
        client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
        options = settings.model_dump(include={"cores", "walltime", "queue", "account", "interface"}) | {
            "processes": settings.cores,
            "memory": memory,
            "python": shlex.quote(sys.executable),
            "job_name": "sweep",
            "log_directory": str(JOBS_FOLDER),
            "job_extra_directives": list(settings.directives) or None,
            "worker_extra_args": arguments,
        }
        jobs = _Jobs(client, settings, options)
        stack.callback(jobs.cancel)
        for _ in range(settings.jobs):
            jobs.submit()
        yield client, jobs.replace_ended


def _job_memory(settings: Cluster, task_bytes: int) -> str:
    needed = task_bytes * settings.cores
    if settings.memory and parse_bytes(settings.memory) < needed:
        raise InputError(
            f"cluster.memory = {settings.memory!r} is below the {format_bytes(needed)} that {settings.cores} "
            "worker(s) need. Raise it, or lower cluster.cores."
        )
    return settings.memory or str(max(MEMORY_MARGIN * needed, LEAST_WORKER_BYTES * settings.cores))


class _Jobs:
    def __init__(self, client: Client, settings: Cluster, options: dict[str, Any]) -> None:
        self.client, self.settings, self.options = client, settings, options
        self.jobs: dict[str, Any] = {}
        self.connected: set[str] = set()
        self.polled = time.monotonic()

    def submit(self) -> None:
        name = f"job{uuid.uuid4().hex[:12]}"
        job = self.jobs[name] = JOB_TYPES[self.settings.type](self.client.scheduler.address, name=name, **self.options)
        try:
            self.client.sync(job.start)
        except (RuntimeError, ValueError) as error:
            reason = " ".join(str(error).rpartition("stderr:")[2].split())
            raise InputError(f"{job.submit_command} refused the job: {reason}. Correct [cluster].") from None

    def replace_ended(self) -> None:
        """A job that ended without ever connecting is not replaced, since the next would fare no better."""
        present = {str(name).partition("-")[0] for name in list(self.client.cluster.scheduler.aliases)}
        self.connected |= present
        if present >= self.jobs.keys() or time.monotonic() - self.polled < QUEUE_POLL_SECONDS:
            return
        self.polled = time.monotonic()
        listing = subprocess.run([*LIST_JOBS[self.settings.type], getpass.getuser()], capture_output=True, text=True)
        if listing.returncode:
            return
        queued = re.findall(r"^\s*(\d+)", listing.stdout, re.MULTILINE)
        for name in [name for name, job in self.jobs.items() if job.job_id not in queued]:
            del self.jobs[name]
            if name in self.connected:
                self.submit()
        if not self.jobs:
            raise (RunError if self.connected else InputError)(
                f"The jobs ended before their workers connected; their logs are in {JOBS_FOLDER}. Check that the "
                f"nodes have {sys.executable} and this folder, and set cluster.interface to a network they can reach."
            )

    def cancel(self) -> None:
        if numbers := [job.job_id for job in self.jobs.values() if job.job_id]:
            subprocess.run([JOB_TYPES[self.settings.type].cancel_command, *numbers], capture_output=True)
