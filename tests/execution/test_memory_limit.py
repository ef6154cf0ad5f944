"""Limits of cgroups, read from a copy of the files that Linux provides."""

import psutil
import pytest

from sweep.execution.estimates.memory_limit import memory_limit

MB = 2**20
JOB = "slurm/uid_7/job_42"


def limit_with(folder, cgroup, file_system, files, root="/"):
    (folder / "cgroup").write_text(f"3:cpu,cpuacct:/other\n{cgroup}\n")
    (folder / "mountinfo").write_text(
        f"20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n36 20 0:32 {root} {folder}/tree rw - {file_system} none rw\n"
    )
    for name, text in files.items():
        (folder / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "tree" / name).write_text(f"{text}\n")
    return memory_limit(folder)


@pytest.mark.parametrize(
    ("cgroup", "file_system", "name", "unlimited"),
    [("4:memory:", "cgroup", "memory.limit_in_bytes", 2**63 - 4096), ("0::", "cgroup2", "memory.max", "max")],
)
def test_the_lowest_limit_above_the_process_counts(tmp_path, cgroup, file_system, name, unlimited):
    limits = {f"{JOB}/step_0": unlimited, JOB: 300 * MB, "slurm": 400 * MB, "slurm/uid_7/job_43": 100 * MB}
    files = {f"{path}/{name}": limit for path, limit in limits.items()}
    assert limit_with(tmp_path, f"{cgroup}/{JOB}/step_0", file_system, files) == 300 * MB


@pytest.mark.parametrize(("own", "root"), [("/docker/abc", "/docker/abc"), ("/", "/"), ("/elsewhere", "/docker/abc")])
def test_a_container_mounts_its_own_cgroup_as_the_root(tmp_path, own, root):
    assert limit_with(tmp_path, f"4:memory:{own}", "cgroup", {"memory.limit_in_bytes": 200 * MB}, root) == 200 * MB


def test_without_a_limit_the_machine_decides(tmp_path):
    total = psutil.virtual_memory().total
    assert memory_limit(tmp_path) == total
    assert limit_with(tmp_path, "0::/", "cgroup2", {"memory.max": "max", "memory.low": MB}) == total
