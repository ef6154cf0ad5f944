"""Sending one large value from the driver to a worker."""

import threading
from typing import Any

from distributed import Client, Future, Scheduler
from distributed.comm.tcp import TCP, TLS

LARGEST_SHARD = 2**31 - 1
"""The most bytes that are sent in one piece, which is the most that OpenSSL accepts.

Dask cuts a larger array into pieces, and the worker holds the array twice while it joins them.
"""
SCATTER_WAIT_SECONDS = 0.1
"""How long a send waits for a worker that is paused or gone, before the caller tries again."""
_SHARD_LOCK = threading.Lock()


def has_own_scheduler(client: Client) -> bool:
    """Return whether the client's scheduler runs in this process."""
    return isinstance(getattr(client.cluster, "scheduler", None), Scheduler)


def send(client: Client, value: Any, address: str) -> Future:
    """Put `value` on the worker at `address`. Raises OSError if the worker is lost or cannot take it."""
    with _SHARD_LOCK:
        # Dask reads its `comm.shard` setting on import, so only these attributes can change it.
        original = TCP.max_shard_size, TLS.max_shard_size
        TCP.max_shard_size = TLS.max_shard_size = LARGEST_SHARD
        try:
            return client.scatter(
                value, workers=[address], hash=False, direct=has_own_scheduler(client), timeout=SCATTER_WAIT_SECONDS
            )
        except (KeyError, MemoryError) as error:
            # A scheduler raises KeyError for a worker that it has just lost.
            raise ConnectionError(address) from error
        finally:
            TCP.max_shard_size, TLS.max_shard_size = original
