"""How many threads a piece of work may use, and how it learns that it should stop."""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dgcm import _core
from dgcm._checks import checked_int

_cores = functools.cache(_core.available_threads)
_BLAS_IS_LIMITED = threading.Lock()


class Budget:
    """Only the main thread sees Ctrl-C, so work on any other watches `stop`."""

    def __init__(self, threads: int, stop: _core.Stop | None = None) -> None:
        self.threads, self._stop = threads, stop
        self.runtime = _core.Runtime(threads, stop)

    def checkpoint(self) -> None:
        """For loops in Python. The core looks at `runtime` by itself."""
        if self._stop is not None and self._stop.is_set():
            raise KeyboardInterrupt


def requested_jobs(n_jobs: int | None) -> int | None:
    """`n_jobs`, or else that of the enclosing `joblib.parallel_config`, if there is one."""
    if n_jobs is None and sys.modules.get("joblib"):
        from joblib.parallel import get_active_backend

        # With any hint, joblib reports 1 in place of what was configured.
        configured = get_active_backend(prefer=None, require=None)[1]
        # Dask sets -1 inside its workers, which must not override their OMP_NUM_THREADS.
        n_jobs = None if configured == -1 else configured
    if n_jobs is not None and checked_int("n_jobs", n_jobs, -(2**31)) == 0:
        raise ValueError("n_jobs must not be 0; pass a number of threads, or -1 for every core")
    return n_jobs


def thread_count(n_jobs: int | None) -> int:
    """Threads for one call: `n_jobs` read as joblib reads it, and at most the cores.

    By default, every core that `OMP_NUM_THREADS` allows, which joblib sets in its workers.
    """
    if (jobs := requested_jobs(n_jobs)) is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        jobs = int(limit) if limit.isdecimal() and int(limit) > 0 else -1
    return int(max(1, min(_cores(), jobs if jobs > 0 else _cores() + 1 + jobs)))


@contextmanager
def library_threads(threads: int) -> Iterator[None]:
    """Holds BLAS and OpenMP to at most `threads`, and leaves them as they were found.

    BLAS has one count for the whole process. A limit that overlapped another would take that for
    the original, so only the first touches it. Handing over to the last to leave would not do:
    recent versions of threadpoolctl ignore every thread but the one that set a limit.
    """
    from threadpoolctl import ThreadpoolController

    loaded = ThreadpoolController()
    with ExitStack() as stack:
        # OpenMP keeps a count for each calling thread.
        apis = ["openmp"]
        if _BLAS_IS_LIMITED.acquire(blocking=False):
            stack.callback(_BLAS_IS_LIMITED.release)
            apis.append("blas")
        for api in apis:
            libraries = loaded.select(user_api=api)
            found = [library["num_threads"] or threads for library in libraries.info()]
            stack.enter_context(libraries.limit(limits=min([threads, *found])))
        yield
