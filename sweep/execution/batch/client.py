"""Starting a Dask scheduler for SLURM or PBS jobs, and writing the jobs' scripts.

"The site's settings" are those in dask-jobqueue's configuration, which a cluster's administrators often provide.
"""

import shlex
import shutil
import signal
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, Security

from sweep.errors import InputError
from sweep.execution.batch.jobs import Jobs
from sweep.execution.batch.queues import QUEUES
from sweep.execution.cluster.forkserver import THREAD_LIMITS
from sweep.execution.cluster.security import PrivateWorker, private_cluster
from sweep.execution.estimates.memory_checks import require_job_memory
from sweep.store.storage.faults import explained
from sweep.workflow.cluster import Cluster


def _import_job_types() -> dict[str, Any]:
    """Return dask-jobqueue's job class for each type of queue.

    Importing dask-jobqueue makes Ctrl-C exit with status 0, so the signal's handler is put back.
    """
    handler = signal.getsignal(signal.SIGINT)
    from dask_jobqueue.pbs import PBSJob
    from dask_jobqueue.slurm import SLURMJob

    signal.signal(signal.SIGINT, handler)
    return {"slurm": SLURMJob, "pbs": PBSJob}


JOB_TYPES = _import_job_types()
JOBS_FOLDER = Path("sweep-jobs")
MEMORY_MARGIN = 2
"""By default, a job asks for this many times the memory that the plan estimates for each of its workers."""
LEAST_WORKER_BYTES = 2**30


@contextmanager
def batch_client(settings: Cluster, task_bytes: int) -> Iterator[tuple[Client, Callable[[], None]]]:
    """Submit the jobs, and cancel them afterwards.

    Yields a client, and a function to call often, which replaces the jobs that have ended.
    """
    submit = QUEUES[settings.type].submit_command
    if shutil.which(submit) is None:
        raise InputError(
            f"cluster.type = {settings.type!r} needs {submit}, which is not on this machine. "
            "Run on the cluster's login node, or run here with --workers."
        )
    memory = _job_memory(settings, task_bytes)
    logs = Path(_site_setting(settings, "log-directory") or JOBS_FOLDER).expanduser()
    shared = Path(_site_setting(settings, "shared-temp-directory") or JOBS_FOLDER).expanduser()
    with ExitStack() as stack:
        with explained(logs):
            logs.mkdir(parents=True, exist_ok=True)
        with explained(shared):
            shared.mkdir(parents=True, exist_ok=True)
            private = Path(stack.enter_context(TemporaryDirectory(prefix="keys-", dir=shared))).absolute()
        where = _scheduler_options(settings)
        try:
            cluster = stack.enter_context(private_cluster(**where))
        except (ValueError, RuntimeError) as error:
            raise InputError(
                f"The scheduler cannot listen with {where}: {error.__cause__ or error}. Correct cluster.interface."
            ) from None
        client = stack.enter_context(Client(cluster, set_as_default=False))
        options = _job_options(settings, _write_keys(cluster.security, private)) | {
            "scheduler": cluster.scheduler.contact_address or cluster.scheduler_address,
            "memory": memory,
            "log_directory": str(logs),
        }

        def write_script(name: str) -> Path:
            script = private / "job.sh"
            with explained(shared):
                script.write_text(JOB_TYPES[settings.type](name=name, **options).job_script())
            return script

        queue = QUEUES[settings.type](options["job_name"], JOB_TYPES[settings.type](**options).job_header)
        jobs = Jobs(queue, cluster.scheduler, write_script, settings.jobs, str(logs))
        stack.callback(jobs.cancel)
        jobs.maintain()
        yield client, jobs.maintain


def _site_setting(settings: Cluster, *names: str) -> Any:
    """Return the first of the site's settings under `names` that is set. Later names are former spellings."""
    values = (dask.config.get(f"jobqueue.{settings.type}.{name}", None) for name in names)
    return next(filter(None, values), None)


def _scheduler_options(settings: Cluster) -> dict[str, Any]:
    """Return the options that say on which interface and port the scheduler listens."""
    site = _site_setting(settings, "scheduler-options") or {}
    options = {name: site[name] for name in ("port", "contact_address") if site.get(name)}
    if site.get("host") and not settings.interface:
        return options | {"host": site["host"]}
    interface = settings.interface or site.get("interface") or _site_setting(settings, "interface")
    return options | ({"interface": interface} if interface else {"host": "0.0.0.0"})


def _write_keys(security: Security, folder: Path) -> list[str]:
    """Write the workers' TLS key into a private folder, and return the command-line arguments that name it."""
    arguments = ["--protocol", "tls"]
    for part in ("ca_file", "cert", "key"):
        with explained(folder):
            (folder / part).write_text(security.get_tls_config_for_role("worker")[part])
        arguments += [f"--tls-{part.replace('_', '-')}", shlex.quote(str(folder / part))]
    return arguments


def _job_options(settings: Cluster, key_arguments: list[str]) -> dict[str, Any]:
    """Return the keyword arguments of dask-jobqueue's `Job`.

    A list that is given there replaces the site's, so each list starts with the site's entries.
    """
    limits = " ".join(f"{name}={value}" for name, value in THREAD_LIMITS.items())
    site_directives = _site_setting(settings, "job-extra-directives", "job-extra") or []
    site_arguments = _site_setting(settings, "worker-extra-args", "extra") or []
    worker_class = f"{PrivateWorker.__module__}.{PrivateWorker.__name__}"
    return settings.model_dump(include={"cores", "walltime", "queue", "account", "interface"}) | {
        "processes": settings.cores,
        "python": f"env {limits} {_site_setting(settings, 'python') or shlex.quote(sys.executable)}",
        # Some versions of PBS allow only 15 characters.
        "job_name": f"sweep-{uuid.uuid4().hex[:9]}",
        "job_extra_directives": [*site_directives, *settings.directives],
        "worker_extra_args": [*site_arguments, *key_arguments, "--no-dashboard", "--worker-class", worker_class],
    }


def _job_memory(settings: Cluster, task_bytes: int) -> str:
    """Return the memory that each job asks for. Raises InputError if the workflow's own figure is too small."""
    require_job_memory(settings, task_bytes)
    return settings.memory or str(settings.cores * max(MEMORY_MARGIN * task_bytes, LEAST_WORKER_BYTES))
