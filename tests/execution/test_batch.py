"""[cluster], against stand-ins for the queue's commands that run the real job scripts on this machine."""

import os
import signal
import sys

import pytest

import sweep
from sweep.execution import batch
from tests.faults import sabotage, workflow

SUBMIT = f"""#!{sys.executable}
import shutil, subprocess, sys, tempfile
script = shutil.copy(sys.argv[1], tempfile.mkstemp(".sh", dir=".")[1])
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
job = subprocess.Popen(["sh", script], start_new_session=True, **quiet)
print(job.pid, file=open("submitted", "a"))
print(job.pid)
"""
CANCEL = '#!/bin/sh\nfor job; do kill -9 -"$job"; done\n'
LIST = "#!/bin/sh\nfor job in $(cat submitted); do ps -o stat= -p $job | grep -qv Z && echo $job; done; true\n"
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


@pytest.fixture
def queue(tmp_path, monkeypatch):
    folder = tmp_path / "a $(touch injected) folder"
    folder.mkdir()
    for names, text in ((("sbatch", "qsub"), SUBMIT), (("scancel", "qdel"), CANCEL), (("squeue", "qselect"), LIST)):
        for name in names:
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(batch, "QUEUE_POLL_SECONDS", 0.5)
    return folder


def test_dask_jobqueue_does_not_take_over_ctrl_c():
    assert "dask_jobqueue" in sys.modules
    assert not getattr(signal.getsignal(signal.SIGINT), "__module__", "").startswith("dask_jobqueue")


def test_a_job_that_ends_is_replaced(queue, monkeypatch):
    def reach_time_limit():
        if len((queue / "submitted").read_text().split()) == 1:
            os.killpg(0, signal.SIGKILL)

    sabotage(monkeypatch, reach_time_limit)
    cube = sweep.run(workflow(cluster={"type": "pbs", "interface": LOOPBACK, "queue": "short"}))
    assert (cube.status == sweep.Status.DONE).all() and "cluster" not in cube.attrs["workflow"]
    assert ["#PBS -q short" in script.read_text() for script in queue.glob("*.sh")] == [True, True]
    assert not (queue / "injected").exists() and not list(queue.glob("sweep-jobs/keys-*"))


@pytest.mark.parametrize(
    ("sbatch", "words"), [("echo no such partition >&2; exit 1", "no such partition"), ("echo 7", "ended before")]
)
def test_jobs_that_never_connect_are_reported(queue, sbatch, words):
    (queue / "sbatch").write_text(f"#!/bin/sh\n{sbatch}\n")
    (queue / "scancel").write_text("#!/bin/sh\n")
    with pytest.raises(sweep.InputError, match=words):
        sweep.run(workflow(cluster={"type": "slurm", "interface": LOOPBACK}))
    assert not (queue / "results").exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [("queue", "a\nid"), ("account", "$(id)"), ("interface", "lo;id"), ("walltime", "1"), ("directives", ["-q\nid"])],
)
def test_text_that_could_be_a_command_is_refused(key, value):
    with pytest.raises(sweep.InputError, match=f"cluster.{key}"):
        sweep.plan(workflow(cluster={"type": "slurm", key: value}))
