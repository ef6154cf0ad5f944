"""Keeps BLAS to one thread, so that tasks can share the cores and their round-off does not depend on the machine."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _BlasLimiter:
    """Limits BLAS to one thread while tasks run. Dask does so only for workers that its nanny process starts.

    OpenBLAS has one limit for the process, which only the thread that set it may change. So a thread of our own holds
    it for as long as any task runs. Other libraries have a limit for each thread, which each task sets for itself.
    """

    def __init__(self) -> None:
        import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before the thread pools are listed)

        self.pools, self.holder, self.tasks = ThreadpoolController(), ThreadPoolExecutor(1), 0

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        with _GUARD:
            if not self.tasks:
                self.limit = self.holder.submit(self.pools.limit, limits=1).result()
            self.tasks += 1
        try:
            with self.pools.limit(limits=1):
                yield
        finally:
            with _GUARD:
                self.tasks -= 1
                if not self.tasks:
                    self.holder.submit(self.limit.restore_original_limits).result()


_GUARD = threading.Lock()
_shared_limiter = cache(_BlasLimiter)


def single_threaded() -> AbstractContextManager[None]:
    """Keep BLAS to one thread while a task runs."""
    with _GUARD:
        return _shared_limiter().single_threaded()
