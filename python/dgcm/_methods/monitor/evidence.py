"""Running evidence from prediction errors, and its anytime-valid p-value.

The boundary is that of the sequential GCM (Waudby-Smith and Ramdas, arXiv:2311.03343). Each
`add` returns new evidence and leaves the old as it was.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dgcm._aliases import Floats
from dgcm._storage import Plain

_FIRST_ROW = 100
_FIRST_BLOCK = 10
# A block spans this many times the memory of the products, within these limits.
_MEMORIES_IN_BLOCK = 8
_LONGEST_BLOCK = 1000
# What the running scales and autocorrelations keep from one batch to the next.
_RETENTION = 0.95


def anytime_pvalue(squared_score: float, count: int, first: int) -> float:
    """1 - Ψ(k·G² - log(k/m)), with Ψ the χ² distribution function on three degrees of freedom."""
    excess = min(squared_score - math.log(count / first), 1e4)
    if count < first or excess <= 0:
        return 1.0
    tail = math.erfc(math.sqrt(excess / 2)) + math.sqrt(2 * excess / math.pi) * math.exp(
        -excess / 2
    )
    return max(tail, sys.float_info.min)


def _ratio(top: Any, bottom: Any) -> Floats:
    """Zero where the denominator is."""
    return np.asarray(np.where(bottom > 0, top, 0) / np.where(bottom > 0, bottom, 1))


@dataclass(frozen=True)
class RowEvidence:
    """For independent rows: the mean of the products over their standard deviation."""

    pvalue: float = 1.0
    count: int = 0
    total: Any = 0.0
    squares: Any = 0.0

    @classmethod
    def from_plain(cls, data: Plain) -> RowEvidence:
        return cls(**data)

    def add(self, x: Floats, y: Floats) -> RowEvidence:
        products = x[:, :, None] * y[:, None, :]
        counts = self.count + np.arange(1, len(products) + 1)[:, None, None]
        totals = self.total + np.cumsum(products, axis=0)
        squares = self.squares + np.cumsum(products**2, axis=0)
        scores = _ratio(totals**2, squares - totals**2 / counts).max(axis=(1, 2))
        pvalues = (
            anytime_pvalue(s, k, _FIRST_ROW)
            for s, k in zip(scores, counts.ravel().tolist(), strict=True)
        )
        pvalue = min(self.pvalue, products[0].size * min(pvalues))
        return RowEvidence(pvalue, self.count + len(products), totals[-1], squares[-1])


@dataclass(frozen=True)
class _Errors:
    """The recent size and lag-one autocorrelation of one side's errors."""

    weight: float = 0.0
    squares: Any = 0.0
    correlations: Any = 0.0

    def add(self, errors: Floats) -> tuple[_Errors, Floats]:
        """Also returns the errors over their scale, which is their own in a burst."""
        own = np.mean(errors**2, axis=0)
        scaled = _ratio(errors, np.sqrt(np.maximum(own, self.squares / max(self.weight, 1))))
        correlation = _ratio(np.mean(errors[1:] * errors[:-1], axis=0), own)
        squares, correlations = (
            _RETENTION * self.squares + own,
            _RETENTION * self.correlations + correlation,
        )
        return _Errors(_RETENTION * self.weight + 1, squares, correlations), scaled

    @property
    def persistence(self) -> float:
        return min(0.999, float(np.max(np.abs(self.correlations))) / self.weight)


@dataclass(frozen=True)
class BlockEvidence:
    """For dependent rows: the same score, on sums over blocks that outlast the errors' memory."""

    pvalue: float = 1.0
    count: int = 0
    total: Any = 0.0
    squares: Any = 0.0
    independent_squares: Any = 0.0
    open_sum: Any = 0.0
    open_rows: int = 0
    x: _Errors = field(default_factory=_Errors)
    y: _Errors = field(default_factory=_Errors)

    @classmethod
    def from_plain(cls, data: Plain) -> BlockEvidence:
        return replace(cls(**data), x=_Errors(**data["x"]), y=_Errors(**data["y"]))

    def add(self, x: Floats, y: Floats) -> BlockEvidence:
        (x_errors, x), (y_errors, y) = self.x.add(x), self.y.add(y)
        grown = replace(
            self,
            x=x_errors,
            y=y_errors,
            open_sum=self.open_sum + np.einsum("ti,tj->ij", x, y),
            open_rows=self.open_rows + len(x),
            independent_squares=self.independent_squares
            + np.outer(np.sum(x**2, 0), np.mean(y**2, 0)),
        )
        persistence = x_errors.persistence * y_errors.persistence
        needed = min(_LONGEST_BLOCK, _MEMORIES_IN_BLOCK * (1 + persistence) / (1 - persistence))
        return grown._closed() if grown.open_rows >= needed else grown

    def _closed(self) -> BlockEvidence:
        total, squares, count = (
            self.total + self.open_sum,
            self.squares + self.open_sum**2,
            self.count + 1,
        )
        # Rare events that have not yet coincided would otherwise look like steady evidence.
        score = float(_ratio(total**2, np.maximum(squares, self.independent_squares)).max())
        pvalue = min(self.pvalue, total.size * anytime_pvalue(score, count, _FIRST_BLOCK))
        return replace(
            self,
            pvalue=pvalue,
            count=count,
            total=total,
            squares=squares,
            open_sum=0 * total,
            open_rows=0,
        )
