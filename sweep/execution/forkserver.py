"""Starting local workers quickly: one process imports the libraries, while the driver does too, and then forks."""

import multiprocessing
import os
import signal

START_METHOD = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
PRELOADED = ["sweep.execution.preload"]
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # Keep freed arrays for reuse: handing them back to the system makes every temporary fault its pages in again.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
    "MALLOC_TOP_PAD_": str(64 * 2**20),
}


def warm_up() -> None:
    """Start the fork server, if it is not running. It ends with this process."""
    if START_METHOD != "forkserver":
        return
    from multiprocessing import forkserver, resource_tracker

    resource_tracker.ensure_running()
    original = dict(os.environ)
    os.environ.update(WORKER_ENVIRONMENT)
    # Ctrl-C reaches the whole process group. Workers inherit this mask, and leave it to the driver to stop them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        forkserver.set_forkserver_preload(PRELOADED)
        forkserver.ensure_running()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.environ.clear()
        os.environ.update(original)
