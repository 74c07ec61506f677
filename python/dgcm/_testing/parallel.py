"""The one way to run in parallel: batches of items, through joblib."""

from __future__ import annotations

import importlib
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from types import ModuleType
from typing import Any, TypeVar

from dgcm import _core
from dgcm._threads import Budget, library_threads, requested_jobs, thread_count

T = TypeVar("T")

_LARGEST_BATCH = 128
_BATCHES_PER_WORKER = 3
_SECONDS_BEFORE_PROGRESS = 2


def run_in_batches(
    job_for: Callable[[list[int]], Callable[[Budget], list[T]]],
    keys: Sequence[Any],
    n_jobs: int | None,
    label: str,
    progress: bool | None,
    uses_blas: bool,
) -> list[T]:
    """A result for each key, in order. Items with equal keys go into one batch where they can.

    `job_for` takes the positions in a batch, and gives a picklable job that returns their results.
    """
    import joblib

    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    local = getattr(backend, "supports_sharedmem", False)
    threads = thread_count(n_jobs)
    # A cluster's default is all of its workers, which the cores here say nothing about.
    whole = backend.default_n_jobs == -1
    workers = threads if local else requested_jobs(n_jobs) or (-1 if whole else threads)
    batches = _batches(keys, max(1, backend.effective_n_jobs(workers)))

    stop = _core.Stop()
    # Other processes share neither our cores nor our flag. Joblib itself ends their work.
    budget = (threads if len(batches) == 1 else 1, stop) if local else (1, None)
    # Scikit-learn's config belongs to a thread, so workers need a copy.
    config = sklearn.get_config() if (sklearn := _sklearn_if_loaded()) else None
    jobs = (joblib.delayed(_work)(job_for(batch), *budget, config) for batch in batches)
    streams = backend.supports_return_generator
    parallel = joblib.Parallel(
        workers, prefer="threads", batch_size=1, return_as="generator" if streams else "list"
    )
    # Set from here, the limit outlasts every worker, and whatever limits their learners set.
    limits = library_threads(budget[0]) if local and uses_blas else nullcontext()
    results: dict[int, T] = {}
    try:
        with limits, _progress_bar(len(keys), label, progress) as advance:
            outputs = parallel(jobs)
            with closing(outputs) if streams else nullcontext():
                for batch, done in zip(batches, outputs, strict=True):
                    results.update(zip(batch, done, strict=True))
                    advance(len(batch))
    finally:
        # After Ctrl-C or an error, joblib abandons its threads but cannot stop them.
        stop.set()
    return [results[index] for index in range(len(keys))]


def _work(
    job: Callable[[Budget], T], threads: int, stop: _core.Stop | None, config: dict[str, Any] | None
) -> T:
    sklearn = _sklearn_if_loaded()
    with sklearn.config_context(**config) if sklearn and config else nullcontext():
        return job(Budget(threads, stop))


def _sklearn_if_loaded() -> ModuleType | None:
    """Until someone imports it, its config can neither have been set nor be read."""
    return importlib.import_module("sklearn") if sys.modules.get("sklearn") else None


def _batches(keys: Sequence[Any], workers: int) -> list[list[int]]:
    order = sorted(range(len(keys)), key=keys.__getitem__)
    size = min(_LARGEST_BATCH, max(1, -(-len(order) // (_BATCHES_PER_WORKER * workers))))
    batches: list[list[int]] = []
    for _, sharing in itertools.groupby(order, key=keys.__getitem__):
        while group := list(itertools.islice(sharing, size)):
            if batches and len(batches[-1]) + len(group) <= size:
                batches[-1] += group
            else:
                batches.append(group)
    return batches


@contextmanager
def _progress_bar(total: int, label: str, show: bool | None) -> Iterator[Callable[[int], object]]:
    """`show` of None gives a bar only for long work, in a terminal or a notebook."""
    watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    if not (watched if show is None else show):
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    delay = 0 if show else _SECONDS_BEFORE_PROGRESS
    with tqdm(total=total, desc=label, unit="test", leave=False, delay=delay) as bar:
        yield bar.update
