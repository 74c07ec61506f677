"""The one door to the Rust core."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from dgcm._core import (
    MAX_COLUMNS,
    MAX_DRAWS,
    MIN_ROWS,
    VERSION,
    Design,
    Selection,
    available_threads,
    check_settings,
    check_size,
    covariance_factors,
    predict,
    rows_needed,
    run_test,
    standardize,
)
from dgcm._types import Floats, checked_int

__all__ = [
    "MAX_COLUMNS",
    "MAX_DRAWS",
    "MIN_ROWS",
    "VERSION",
    "Design",
    "Selection",
    "check_settings",
    "check_size",
    "covariance_factors",
    "matrix",
    "predict",
    "rows_needed",
    "run_test",
    "standardize",
    "thread_budget",
]

_cores = functools.cache(available_threads)


def thread_budget(n_jobs: Any) -> int:
    """Threads for one call: `n_jobs` read as joblib reads it, and at most the cores.

    None means every core that `OMP_NUM_THREADS` allows, which joblib sets in its workers.
    """
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        n_jobs = int(limit) if limit.isdecimal() and int(limit) > 0 else -1
    n_jobs = checked_int("n_jobs", n_jobs, -(2**31))
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; pass a number of threads, or -1 for every core")
    return int(max(1, min(_cores(), n_jobs if n_jobs > 0 else _cores() + 1 + n_jobs)))


def matrix(columns: Sequence[Floats], rows: int) -> Floats:
    """The columns side by side, each contiguous."""
    if len(columns) == 1:
        return columns[0][:, None]
    return np.array(columns, dtype=np.float64).reshape(len(columns), rows).T
