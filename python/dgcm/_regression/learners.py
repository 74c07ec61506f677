"""Residuals from any scikit-learn regressor."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from dgcm._input import Sample
from dgcm._input.panel import Series
from dgcm._regression.published import PublishedSieve
from dgcm._types import Bools, Floats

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
    learner: Any, sample: Sample, series: Series, seed: int, threads: int
) -> Floats:
    """The residual on (Z, t/n): cross-fitted, but in sample for the paper's own estimator."""
    ticks, values = sample.clock.ticks - sample.clock.ticks[0] + 1, series.values
    features = np.column_stack([sample.z_matrix(), ticks / ticks[-1]])
    everything = np.ones(len(values), dtype=bool)
    in_sample = isinstance(learner, PublishedSieve)
    fitted = np.empty(len(values))
    with threadpool_limits(threads):
        for train, test in [(everything, everything)] if in_sample else time_folds(len(values)):
            model = _seeded_clone(learner, seed)
            model.fit(features[train], values[train])
            fitted[test] = np.ravel(model.predict(features[test]))
    if not np.isfinite(fitted).all():
        raise ValueError(f"regressor {learner!r} predicted NaN or infinity for {series.name!r}")
    return values - fitted


def _seeded_clone(learner: Any, seed: int) -> Any:
    """A fresh copy, seeded wherever the user left that open, so that the answer repeats."""
    model = clone(learner, safe=False)
    if hasattr(model, "get_params"):
        parameters = model.get_params().items()
        unset = [key for key, value in parameters if key.endswith("random_state") and value is None]
        model.set_params(**dict.fromkeys(unset, seed % 2**32))
    return model
