"""Whether a correlation is more than codes that seldom repeat could have made.

A covariate of whole numbers may be a code with an effect for each value. A false link from it shows
long before its values have repeated often enough for a window to learn them. But then X in one row
and Y in another with the same code correlate as much as they do within a row, and with a true link
they do not. Such pairs of rows are summed over the whole stream.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from dgcm._aliases import Bools, Floats, Ints
from dgcm._methods.monitor.spikes import ratio
from dgcm._methods.monitor.window import memory_of, whitened

# Whole numbers are taken as amounts once two rows surely agree less than one time in so many.
_MOST_VALUES = 100_000
# From this autocorrelation on, a covariate is an amount or an era, and its effect a drift.
_LINGERS = 0.5
_STANDARD_ERRORS = 3.0


def beyond_codes(
    past: Any, z: Floats, errors: Floats, split: int, leaving: int
) -> tuple[Bools, Floats]:
    """For each pair of columns, whether its evidence may count; and the sums with the `leaving`
    rows. X has `split` columns."""
    suspects = np.flatnonzero([_may_be_code(column) for column in z.T])
    memory = memory_of(errors)
    x, y = np.split(whitened(errors, memory) * (errors != 0), [split], axis=1)
    window, staying = (_sums(z[rows], x[rows], y[rows], suspects) for rows in np.s_[:, leaving:])
    within, between = np.moveaxis((past + window)[suspects], 1, 0)
    every_pair, equal_pairs = within[:, 3], between[:, 3]
    # The root of a Poisson count has a standard error of a half. Each pair counts twice.
    most_equal = 2 * (np.sqrt(equal_pairs / 2 + 0.5) + _STANDARD_ERRORS / 2) ** 2
    doubtful = most_equal * _MOST_VALUES > every_pair

    own, shared = (ratio(s[:, 0], np.sqrt(s[:, 1] * s[:, 2])) for s in (within, between))
    explained = np.sum(doubtful * np.maximum(np.sign(own) * shared, 0), axis=0)
    spread = np.sqrt(np.sum(doubtful / np.maximum(between[:, 4], 1), axis=0))
    # A whitened row also holds part of the effect of the code before it.
    twice = 1 + np.outer(memory[:split], memory[split:])
    clear = ~doubtful | (np.abs(own) > twice * (explained + _STANDARD_ERRORS * spread))
    return np.asarray(clear.all(axis=0)), past + window - staying


def _may_be_code(column: Floats) -> bool:
    if (column != np.round(column)).any():
        return False
    ranks = np.unique(column, return_inverse=True)[1].astype(np.float64)
    ranks -= ranks.mean()
    return bool(ranks[1:] @ ranks[:-1] < _LINGERS * (ranks @ ranks))


def _sums(z: Floats, x: Floats, y: Floats, suspects: Ints) -> Floats:
    """By covariate; within rows, and between rows with equal values; for each pair of columns.

    The sums are of X times Y, of the squares of each, of ordered pairs of rows, and of those
    pairs that have errors.
    """
    sums = np.zeros((z.shape[1], 2, 5, x.shape[1], y.shape[1]))
    used = x.any(axis=1) & y.any(axis=1)
    for covariate in suspects:
        _, level, counts = np.unique(z[:, covariate], return_inverse=True, return_counts=True)
        others, totals = counts[level] - 1, np.zeros((len(counts), y.shape[1]))
        np.add.at(totals, level, y)
        within, between = sums[covariate]
        within[0], between[0] = x.T @ y, x.T @ (totals[level] - y)
        for own, weights in (within, np.ones(len(z))), (between, others):
            own[1], own[2], own[4] = (weights @ x**2)[:, None], weights @ y**2, weights @ used
        within[3], between[3] = len(z) * (len(z) - 1), others.sum()
    return sums
