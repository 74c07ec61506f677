"""Many hypotheses on one panel, through joblib."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from dgcm import _engine
from dgcm._input import Panel, Sample, Variable
from dgcm._regression.residuals import Workspace
from dgcm._settings import Settings
from dgcm._types import UntestableError

T = TypeVar("T")

MAX_HYPOTHESES = 1_000_000
_LARGEST_BATCH = 128
_SECONDS_BEFORE_PROGRESS = 2


class Hypothesis(NamedTuple):
    x: tuple[Variable, ...]
    y: tuple[Variable, ...]
    z: tuple[Variable, ...]


class Untestable(NamedTuple):
    reason: str


def check_count(count: int) -> None:
    if count > MAX_HYPOTHESES:
        raise ValueError(f"{count:,} hypotheses exceed the limit of {MAX_HYPOTHESES:,}")


class Runner(NamedTuple):
    """`progress` of None shows a bar only in a terminal or a notebook."""

    panel: Panel
    settings: Settings
    n_jobs: int | None
    progress: bool | None

    def map(
        self, task: Callable[[Sample, Workspace], T], hypotheses: Sequence[Hypothesis], label: str
    ) -> list[T | Untestable]:
        """`task` on each hypothesis, in order. Those with the same Z share their work."""
        import joblib
        from tqdm.auto import tqdm

        backend, configured = joblib.parallel.get_active_backend(prefer="threads")
        threads = _engine.thread_budget(self.n_jobs)
        local = getattr(backend, "uses_threads", False) and getattr(
            backend, "supports_sharedmem", False
        )
        workers = (
            (configured or threads) if self.n_jobs is None else threads if local else self.n_jobs
        )
        batches = _batches(
            hypotheses, joblib.effective_n_jobs(workers) if not local else max(workers, 1)
        )
        inner_threads = threads if local and len(batches) == 1 else 1

        def job(batch: list[int]) -> object:
            members = [hypotheses[index] for index in batch]
            panel = self.panel.subset(v for member in members for side in member for v in side)
            return joblib.delayed(_run_batch)(task, panel, members, self.settings, inner_threads)

        parallel = joblib.Parallel(workers, prefer="threads", batch_size=1, return_as="generator")
        results: dict[int, T | Untestable] = {}
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        with tqdm(
            total=len(hypotheses),
            desc=label,
            unit="test",
            leave=False,
            delay=0 if self.progress else _SECONDS_BEFORE_PROGRESS,
            disable=not (watched if self.progress is None else self.progress),
        ) as bar:
            for batch, done in zip(batches, parallel(map(job, batches)), strict=True):
                results.update(zip(batch, done, strict=True))
                bar.update(len(batch))
        return [results[index] for index in range(len(hypotheses))]


def _batches(hypotheses: Sequence[Hypothesis], workers: int) -> list[list[int]]:
    order = sorted(range(len(hypotheses)), key=lambda index: hypotheses[index].z)
    size = min(_LARGEST_BATCH, max(1, -(-len(order) // (3 * workers))))
    batches: list[list[int]] = []
    for _, sharing in itertools.groupby(order, key=lambda index: hypotheses[index].z):
        while group := list(itertools.islice(sharing, size)):
            if batches and len(batches[-1]) + len(group) <= size:
                batches[-1] += group
            else:
                batches.append(group)
    return batches


def _run_batch(
    task: Callable[[Sample, Workspace], T],
    panel: Panel,
    hypotheses: Sequence[Hypothesis],
    settings: Settings,
    threads: int,
) -> list[T | Untestable]:
    workspace = Workspace(settings, threads)
    results: list[T | Untestable] = []
    for hypothesis in hypotheses:
        try:
            results.append(task(panel.sample(*hypothesis), workspace))
        except UntestableError as error:
            results.append(Untestable(str(error)))
    return results
