"""How much memory this process and its children may use.

`distributed.system` reads only the root of the cgroup tree. That finds a container's limit, but not that of a SLURM job
or a systemd slice, which is set on one of the cgroups between the process's own and the root.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

LIMIT_FILES = {"cgroup": ("memory.limit_in_bytes",), "cgroup2": ("memory.max", "memory.high")}
"""The files that hold a cgroup's memory limits, for the file systems of cgroup versions 1 and 2."""


def memory_limit(process: Path = Path("/proc/self")) -> int:
    """Return the machine's memory in bytes, or the lowest limit of a cgroup that holds the process."""
    limits = [psutil.virtual_memory().total]
    # Only Linux has these files.
    with suppress(OSError):
        for file in _limit_files(process):
            # A cgroup without a limit has no such file, or has "max" in it.
            with suppress(OSError, ValueError):
                limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(process: Path) -> Iterator[Path]:
    """Yield the paths at which the process's cgroups, and all those above them, can have a memory limit."""
    own_cgroup = {}
    for line in (process / "cgroup").read_text(errors="replace").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:
            own_cgroup["cgroup2"] = PurePosixPath(name)
        elif "memory" in controllers.split(","):
            own_cgroup["cgroup"] = PurePosixPath(name)
    for line in (process / "mountinfo").read_text(errors="replace").splitlines():
        mount, _, source = line.partition(" - ")
        (root, mount_point), file_system = mount.split()[3:5], source.split()[0]
        if (path := own_cgroup.get(file_system)) is None:
            continue
        # A container mounts only its own part of the tree.
        inside = path.relative_to(root) if path.is_relative_to(root) else PurePosixPath()
        for cgroup in (inside, *inside.parents):
            yield from (Path(mount_point, cgroup, name) for name in LIMIT_FILES[file_system])
