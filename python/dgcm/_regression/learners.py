"""Residuals from any scikit-learn regressor."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from dgcm._aliases import Bools, Floats, Regressor
from dgcm._data.sample import Sample, Series
from dgcm._regression.published_sieve import PublishedSieve
from dgcm._threads import Budget, library_threads

_FOLDS = 5


def time_folds(rows: int) -> Iterator[tuple[Bools, Bools]]:
    """Training and held-out rows. Short blocks are dealt to the folds in turn, so that each fold
    spans all times, and a buffer around every held-out block is kept out of training."""
    block = max(2, math.isqrt(rows) // 2)
    fold_of_row = np.arange(rows) // block % _FOLDS
    buffer = block // 2
    for fold in range(_FOLDS):
        held_out = fold_of_row == fold
        near = (np.arange(rows) - fold * block + buffer) % (_FOLDS * block) < block + 2 * buffer
        yield ~near, held_out


def learner_residual(
    learner: Regressor, sample: Sample, series: Series, seed: int, budget: Budget
) -> Floats:
    """The residual on (Z, t/n): cross-fitted, but in sample for the paper's own estimator."""
    ticks, values = sample.clock.ticks - sample.clock.ticks.min() + 1, series.values
    features = np.column_stack([sample.z_matrix(), ticks / ticks.max()])
    everything = np.ones(len(values), dtype=bool)
    in_sample = isinstance(learner, PublishedSieve)
    fitted = np.empty(len(values))
    with library_threads(budget.threads):
        for train, test in [(everything, everything)] if in_sample else time_folds(len(values)):
            budget.checkpoint()
            model = clone(learner, safe=False)
            _fix_seeds(model, seed % 2**32)
            model.fit(features[train], values[train])
            fitted[test] = np.ravel(model.predict(features[test]))
    if not np.isfinite(fitted).all():
        raise ValueError(f"regressor {learner!r} predicted NaN or infinity for {series.name!r}")
    return values - fitted


def _fix_seeds(part: Any, seed: int) -> None:
    """Seeds a fresh clone wherever the user left that open, so that the answer repeats."""
    if hasattr(part, "get_params") and not isinstance(part, type):
        parameters = part.get_params()
        unset = [k for k, v in parameters.items() if k.endswith("random_state") and v is None]
        part.set_params(**dict.fromkeys(unset, seed))
        # That reached every nested estimator, but not a splitter or the estimators of a grid.
        for value in parameters.values():
            if not hasattr(value, "get_params"):
                _fix_seeds(value, seed)
    elif isinstance(part, list | tuple | dict):
        for item in part.values() if isinstance(part, dict) else part:
            _fix_seeds(item, seed)
    elif hasattr(part, "split") and getattr(part, "random_state", seed) is None:
        part.random_state = seed
