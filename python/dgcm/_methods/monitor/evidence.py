"""Running evidence from the errors of X and Y. Each step returns new evidence.

`add` takes the errors of a whole window. The rows before `start` were counted earlier, and those
from `stop` on will be given again. `free` is the share of the variance that the rows show, the
rest being shared through the fit.
Every pair of columns gathers evidence, but only those that are `clear` of doubt move the p-value.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._methods.monitor.boundary import anytime_pvalue
from dgcm._methods.monitor.spikes import capped, ratio
from dgcm._methods.monitor.window import memory_of

_FIRST_ROW = 100
_FIRST_ROW_OF_BLOCKS = 192
# A fit of fewer rows has yet to meet much of what repeats, so little of alpha is spent on it.
_SETTLED_ROWS = 320
# A block spans this many times the memory of the products.
_MEMORIES_IN_BLOCK = 5
# No regression is exact, and a misfit that X and Y share adds up without end. So this much
# correlation does not count.
_ALLOWANCE = 0.01
# A row's surprise is its distance from the mean of so many rows before it.
_RECENT = 3
# Autocorrelations from which a series is tested on its steps too, and those on theirs.
_PERSISTENT = 0.6
_WANDERING = 0.8
# Each group of views gets this share of alpha. Where one view shows a pattern that is no link, the
# others can err only in its direction, which spends half.
_SHARE = 0.8
# A step of so many standard deviations may be a break.
_BREAK = 3.0


@dataclass(frozen=True)
class RowEvidence:
    """For independent rows: the mean of the products over their standard deviation."""

    pvalue: float = 1.0
    count: int = 0
    total: Any = 0.0
    squares: Any = 0.0

    def add(
        self,
        x: Floats,
        y: Floats,
        counts: Bools,
        start: int,
        stop: int,
        free: float = 1.0,
        clear: Bools | bool = True,
    ) -> RowEvidence:
        pvalue, count, total, squares = self.pvalue, self.count, self.total, self.squares
        for row in start + np.flatnonzero(counts[start:stop]):
            products = np.outer(x[row], y[row])
            count, total, squares = count + 1, total + products, squares + products**2 / free
            score = float(ratio(clear * total**2, squares - total**2 / count).max())
            pvalue = min(pvalue, total.size * anytime_pvalue(score, count, _FIRST_ROW))
        return RowEvidence(pvalue, count, total, squares)


@dataclass(frozen=True)
class BlockEvidence:
    """For dependent rows: the same score, on sums over blocks that outlast the errors' memory.

    `sums` holds those of `_sums`, for each of the `_views` and each pair of columns.
    """

    pvalue: float = 1.0
    count: int = 0
    sums: Any = 0.0

    def add(
        self, x: Floats, y: Floats, counts: Bools, start: int, stop: int, free: float, clear: Bools
    ) -> BlockEvidence:
        views = [(a * counts[:, None], b * counts[:, None]) for a, b in _views(x, y)]
        blocks = [(a, b, _block(a, b)) for a, b in views]
        settled, open_ = (
            np.stack([_sums(a[rows], b[rows], block, free) for a, b, block in blocks], axis=1)
            for rows in (slice(start, stop), slice(stop, None))
        )
        total, squares, least_squares, size = self.sums + settled + open_
        excess = np.sign(total) * np.maximum(np.abs(total) - _ALLOWANCE * size, 0)
        # Rare events that have not yet coincided would otherwise look like steady evidence.
        scores = ratio(excess, np.sqrt(np.maximum(squares, least_squares)))
        scores *= clear
        rows = max(self.count + len(x) - start, 1)
        first, caution = min(rows, _FIRST_ROW_OF_BLOCKS), max(_SETTLED_ROWS / rows, 1) ** 3
        pvalue = self.pvalue
        for group in scores[:2], scores[2:]:
            least = float(np.maximum(group.min(axis=0), -group.max(axis=0)).max(initial=0))
            share = _SHARE / (caution * group[0].size)
            pvalue = min(pvalue, anytime_pvalue(least**2, rows, first) / share)
        return BlockEvidence(pvalue, self.count + stop - start, self.sums + settled)


def _views(x: Floats, y: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Two groups of views of the errors. A link must show in all of a group, with one sign.

    Errors also correlate through shared breaks and drift that the fit missed, and surprises through
    a link at a nearby lag; a link at the same time shows in both. Persistent errors say little, so
    their steps are asked too. A link at a lag turns the steps' correlation around one row before
    or after, and drift shows on both sides as much as between them.
    """
    yield x, y
    yield _surprises(x), _surprises(y)
    x, y = np.split(_steps(np.hstack([x, y])), [x.shape[1]], axis=1)
    before, after = np.pad(y[:-1], ((1, 0), (0, 0))), np.pad(y[1:], ((0, 1), (0, 0)))
    yield x, y + before
    yield x, y + after
    yield x, y - (before + after) / 2


def _surprises(errors: Floats) -> Floats:
    surprises = np.zeros_like(errors)
    recent = sum(errors[_RECENT - lag : -lag] for lag in range(1, _RECENT + 1)) / _RECENT
    surprises[_RECENT:] = errors[_RECENT:] - recent
    return capped(surprises)


def _steps(errors: Floats) -> Floats:
    """Zero for a column with little memory. If all the others' steps wander, their own steps:
    a filter that differed between X and Y would turn a link at a lag into one at the same time."""
    persistent = memory_of(errors) > _PERSISTENT
    steps = capped(np.diff(errors, axis=0, prepend=errors[:1])) * persistent
    if (memory_of(steps)[persistent] > _WANDERING).all():
        steps = capped(np.diff(steps, axis=0, prepend=steps[:1]))
    return np.asarray(steps * (np.abs(steps) < _BREAK))


def _autocorrelations(errors: Floats) -> Floats:
    """From lag 0 to a quarter of the rows."""
    power = np.abs(np.fft.rfft(errors, 2 ** (2 * len(errors)).bit_length(), axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[: len(errors) // 4]
    return ratio(covariances, covariances[0])


def _block(x: Floats, y: Floats) -> float:
    if not (x.any() and y.any()):
        return len(x)
    a, b = (np.abs(_autocorrelations(side)).max(axis=1) for side in (x, y))
    return float(_MEMORIES_IN_BLOCK * (2 * a @ b - 1))


def _sums(x: Floats, y: Floats, block: float, free: float) -> Floats:
    """The products' total, the squares of their sums over blocks, what those would be for
    independent rows, and the total of a perfect correlation."""
    sums = np.zeros((4, x.shape[1], y.shape[1]))
    if not (x.any() and y.any()):
        return sums
    blocks = max(int(len(x) / block), 1)
    for a, b in zip(np.array_split(x, blocks), np.array_split(y, blocks), strict=True):
        total = a.T @ b
        sums[0] += total
        sums[1] += total**2
    sizes = np.outer(np.sum(x**2, axis=0), np.sum(y**2, axis=0))
    sums[2], sums[3] = sizes / len(x), np.sqrt(sizes)
    # A fit ties the errors of distant rows together, which no block can see.
    sums[1:3] /= free
    return sums
