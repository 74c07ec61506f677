"""The handful of rows on which a rejection rests, if it does."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats
from dgcm._testing.products import Products

_HANDFUL = 25
_ROWS_PER_DECISIVE = 10
# The extreme rows must hold this share of the products' sum.
_SHARE = 2 / 3
_CLIP = 2.5


def decisive_rows(products: Products, outcome: _core.Outcome, alpha: float) -> list[int]:
    """Empty unless every pair behind a rejection owes it to a few extreme rows."""
    if not outcome.reject:
        return []
    # Over the whole sample, episodes of opposite signs could cancel.
    stretches = [(outcome.pairs[one.pair], one.start, one.stop) for one in outcome.episodes]
    if not stretches:
        pairs = [pair for pair in outcome.pairs if pair.pvalue <= alpha]
        leader = max(outcome.pairs, key=lambda pair: pair.statistic)
        stretches = [(pair, 0, len(products.x[0].values)) for pair in pairs or [leader]]
    rows: set[int] = set()
    for pair, start, stop in stretches:
        factors = products.x[pair.x], products.y[pair.y]
        x, y = (_in_usual_sizes(one.shocks if pair.from_shocks else one.values) for one in factors)
        # Fewer than one in ten series of independent normal pairs holds so large a product.
        bar = np.log(len(x)) + 1
        window = 1 if pair.from_shocks else outcome.window
        carrying = _carrying((x * y)[start:stop], bar, window, alpha)
        rows.update(start + row for row in carrying)
        if not carrying or len(rows) > min(_HANDFUL, len(x) // _ROWS_PER_DECISIVE):
            return []
    return sorted(rows)


def _carrying(products: Floats, bar: float, window: int, alpha: float) -> list[int]:
    """The rows past `bar`, if they hold most of the sum and the others would not reject."""
    products = products * np.sign(products.sum())
    # Extremes of both signs go, or any heavy-tailed series would seem to rest on its largest.
    rest = np.where(np.abs(products) > bar, 0.0, products)
    blocks = np.add.reduceat(rest - rest.mean(), np.arange(0, len(rest), window))
    chance = -NormalDist().inv_cdf(alpha / 2) * np.sqrt(np.sum(blocks**2))
    if rest.sum() > min(chance, (1 - _SHARE) * products.sum()):
        return []
    return [int(row) for row in np.flatnonzero(products > bar)]


def _in_usual_sizes(values: Floats) -> Floats:
    """Divided by a scale that the extreme rows hardly raise."""
    values = values / np.abs(values).max()
    squares = values**2
    return np.asarray(values / np.sqrt(np.minimum(squares, _CLIP**2 * squares.mean()).mean()))
