"""[cluster], against stand-ins for the queue's commands that run the real job scripts on this machine."""

import os
import signal
import sys
import time
from types import SimpleNamespace

import dask
import psutil
import pytest

import sweep
from sweep.execution.batch import client as batch
from sweep.execution.batch import jobs, queues
from sweep.execution.cluster import stalls
from sweep.workflow.cluster import Cluster
from tests.faults import poison_kernels, sabotage, workflow

SUBMIT = f"""#!{sys.executable}
import shutil, subprocess, sys, tempfile
script = shutil.copy(sys.argv[-1], tempfile.mkstemp(".sh", dir=".")[1])
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
job = subprocess.Popen(["sh", script], start_new_session=True, **quiet)
print(job.pid, file=open("submitted", "a"))
print(job.pid)
"""
CANCEL = '#!/bin/sh\nfor job; do kill -9 -"$job"; done\n'
LIST = "#!/bin/sh\nfor job in $(cat submitted); do ps -o stat= -p $job | grep -qv Z && echo $job; done; true\n"
LEDGER = """#!/bin/sh
# Runs nothing. A waiting job is a file queued/CLUSTER/NUMBER, and `fault-COMMAND-N` is run in that command's Nth call.
command=$(basename "$0") cluster=home
echo "$command $*" >> calls
for argument; do case $argument in --clusters=*) cluster=${argument#*=};; *@*) cluster=${argument#*@};; esac; done
call=$(grep -c "^$command " calls)
accept() {
    cp "$argument" script
    cluster=$(sed -nE 's/^#.* (--clusters[= ]|-M ?|-q .*@)//p' script | grep . || echo home)
    mkdir -p queued/$cluster && touch queued/$cluster/$call
}
[ -e fault-$command-$call ] && . ./fault-$command-$call
case $command in
    sbatch) accept; echo "Submitted batch job $call$([ $cluster = home ] || echo " on cluster $cluster")";;
    qsub) accept; echo $call.$cluster;;
    squeue | qselect) ls queued/$cluster 2> /dev/null || true;;
    *) for number; do rm -f "queued/$cluster/${number%@*}"; done;;
esac
"""
TIMED_OUT = "echo Socket timed out on send/recv operation >&2; exit 1"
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
    monkeypatch.setattr(jobs, "QUEUE_POLL_SECONDS", 0.5)
    monkeypatch.setattr(jobs, "FIRST_PAUSE_SECONDS", 0.01)
    return folder


def test_dask_jobqueue_does_not_take_over_ctrl_c():
    assert "dask_jobqueue" in sys.modules
    assert not getattr(signal.getsignal(signal.SIGINT), "__module__", "").startswith("dask_jobqueue")


def test_a_job_that_ends_is_replaced(queue, monkeypatch):
    def reach_time_limit():
        assert os.environ["VECLIB_MAXIMUM_THREADS"] == os.environ["BLIS_NUM_THREADS"] == "1"
        assert [link.status for link in psutil.Process().net_connections()].count("LISTEN") == 1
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


@pytest.fixture
def ledger(queue, monkeypatch):
    for name in ("sbatch", "squeue", "scancel", "qsub", "qselect", "qdel"):
        (queue / name).write_text(LEDGER)
    monkeypatch.setattr(jobs, "QUEUE_POLL_SECONDS", 0)
    return queue


def queued(folder):
    return sorted(f"{path.parent.name}/{path.name}" for path in folder.glob("queued/*/*"))


def submitting(**settings):
    return batch.batch_client(Cluster(**{"type": "slurm", "interface": LOOPBACK} | settings), 1)


def keep_up(upkeep, times=3):
    for _ in range(times):
        time.sleep(0.05)
        upkeep()


@pytest.mark.parametrize(
    ("kind", "fault", "expected"),
    [
        ("slurm", TIMED_OUT, [1, 3, 4]),
        ("slurm", f"accept; {TIMED_OUT}", [1, 2, 3]),
        ("pbs", "echo 'qsub: cannot connect to server home (errno=111)' >&2; exit 1", [1, 3, 4]),
        ("pbs", "accept; echo 'qsub: End of File' >&2; exit 1", [1, 2, 3]),
    ],
)
def test_a_passing_fault_in_a_submission_loses_and_doubles_no_job(ledger, kind, fault, expected):
    (ledger / f"fault-{queues.QUEUES[kind].submit_command}-2").write_text(fault)
    with submitting(type=kind, jobs=3) as (_, upkeep):
        keep_up(upkeep)
        assert queued(ledger) == [f"home/{number}" for number in expected]
    assert not queued(ledger)


def test_a_submission_that_goes_through_late_is_cancelled(ledger):
    (ledger / "fault-sbatch-1").write_text(TIMED_OUT)
    with submitting() as (_, upkeep):
        keep_up(upkeep)
        (ledger / "queued/home/1").touch()
        keep_up(upkeep)
        assert queued(ledger) == ["home/2"]


def test_the_end_of_a_run_waits_out_faults_to_cancel_an_unconfirmed_job(ledger):
    (ledger / "fault-sbatch-1").write_text(f"accept; {TIMED_OUT}")
    for name in ("fault-squeue-1", "fault-scancel-1"):
        (ledger / name).write_text(TIMED_OUT)
    with submitting():
        assert queued(ledger) == ["home/1"]
    assert not queued(ledger)


def test_a_queue_that_never_answers_is_tried_after_growing_pauses_and_then_reported(ledger, monkeypatch):
    seconds, calls = [0], []
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: seconds[0], sleep=lambda _: None))
    monkeypatch.setattr(jobs, "FIRST_PAUSE_SECONDS", 2)
    monkeypatch.setattr(jobs, "SUBMISSIONS_TRIED", 4)
    (ledger / "sbatch").write_text(f"#!/bin/sh\necho >> tries\n{TIMED_OUT}")
    with pytest.raises(sweep.RunError, match="sbatch failed 4 times in a row: Socket"), submitting() as (_, upkeep):
        for seconds[0] in range(1, 20):
            upkeep()
            calls.append(len((ledger / "tries").read_text()))
    assert calls == [1] + [2] * 4 + [3] * 8


def test_a_refusal_is_reported_at_once_and_leaves_no_job(ledger):
    (ledger / "fault-sbatch-2").write_text("echo Requested time limit is invalid >&2; exit 1")
    with pytest.raises(sweep.InputError, match="refused the job: Requested time"), submitting(jobs=3):
        pass
    assert not queued(ledger) and (ledger / "calls").read_text().count("sbatch") == 2


@pytest.mark.parametrize(
    ("kind", "directive"), [("slurm", "--clusters=x"), ("slurm", "-M x"), ("slurm", "-Mx"), ("pbs", "-q long@x")]
)
def test_jobs_on_another_cluster_are_followed_and_cancelled(ledger, kind, directive):
    (ledger / f"fault-{queues.QUEUES[kind].submit_command}-1").write_text(f"accept; {TIMED_OUT}")
    with submitting(type=kind, jobs=2, directives=[directive]) as (_, upkeep):
        keep_up(upkeep)
        assert queued(ledger) == ["x/1", "x/2"]
    assert not queued(ledger)


def test_the_sites_settings_are_kept(ledger):
    site = {
        "job-extra-directives": ["--constraint=avx2"],
        "worker-extra-args": ["--worker-port", "9000:9100"],
        "job-script-prologue": ["module load blas"],
        "python": "/site/python",
        "log-directory": "site-logs",
        "scheduler-options": {"contact_address": "tls://127.0.0.1:9999"},
    }
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in site.items()}):
        with submitting(directives=["--qos=long"]):
            script = (ledger / "script").read_text()
        assert dask.config.get("jobqueue.slurm.job-extra-directives") == ["--constraint=avx2"]
    kept = [
        "avx2\n#SBATCH --qos=long",
        "--worker-port 9000:9100",
        "load blas",
        "/site/python",
        "-o site-logs/",
        ":9999",
    ]
    assert [text for text in kept if text not in script] == []


def test_jobs_that_die_on_receiving_the_kernels_are_not_replaced_for_ever(queue, monkeypatch):
    monkeypatch.setattr(stalls, "ROUNDS_ALLOWED", 2)
    poison_kernels(monkeypatch, lambda: os.killpg(0, signal.SIGKILL))
    with pytest.raises(sweep.RunError, match=r"Workers keep dying.*raise cluster\.memory"):
        sweep.run(workflow(cluster={"type": "slurm", "interface": LOOPBACK}))
