"""Sending one value to every worker, and waiting for tasks, without hanging when a worker dies."""

import threading
import time
from typing import Any

from distributed import Future

from sweep.execution.cluster.sending import send
from sweep.execution.cluster.stalls import POLL_SECONDS, StallWatch


def broadcast(value: Any, watch: StallWatch) -> Future:
    """Copy `value` to every worker, and return its future.

    It is sent to one worker, from which the others fetch it. Dask's own broadcast would wait for ever on a dead worker.
    """
    client = watch.client
    while True:
        addresses = list(client.nthreads())
        for address in addresses:
            try:
                sent = send(client, value, address)
            except OSError as error:
                watch.record_failed_send(address, error)
                continue
            fetches = [
                client.submit(id, sent, workers=[other], allow_other_workers=True, pure=False) for other in addresses
            ]
            wait_for(fetches, watch)
            return sent
        time.sleep(POLL_SECONDS)
        watch.check()


def wait_for(futures: list[Future], watch: StallWatch) -> None:
    """Wait until every task has ended, and check meanwhile that the cluster has not stalled.

    This replaces Dask's own `wait`, in which Ctrl-C would print a traceback for every task.
    """
    ended = threading.Semaphore(0)
    for future in futures:
        future.add_done_callback(lambda _: ended.release())
    for _ in futures:
        while not ended.acquire(timeout=POLL_SECONDS):
            watch.check()
        watch.record_progress()
