"""A quick linear choice of which columns to condition on. It never decides a test."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from dgcm._aliases import Floats

_COLLINEAR = 1e-8


def choose_columns(
    gram: Floats, target: int, rows: int, bars: Floats, most: int, required: Iterable[int] = ()
) -> list[int]:
    """Stepwise least squares on a Gram matrix.

    A column is kept while its squared t-statistic exceeds its entry of `bars`, which is infinite
    for those that may not be chosen.
    """
    chosen = list(required)
    fixed = len(chosen)
    for _ in range(3 * most):
        inverse = np.linalg.pinv(gram[np.ix_(chosen, chosen)], rcond=1e-12, hermitian=True)
        coefficients = inverse @ gram[chosen]
        unexplained = gram.diagonal() - np.einsum("ij,ij->j", gram[chosen], coefficients)
        covariances = gram[target] - gram[chosen, target] @ coefficients
        noise = max(unexplained[target], _COLLINEAR * gram[target, target]) / (rows - len(chosen))
        if not noise > 0:
            break
        free = slice(fixed, None)
        kept = (
            coefficients[free, target] ** 2 / inverse.diagonal()[free] / noise - bars[chosen[free]]
        )
        if len(kept) and kept.min() < 0:
            del chosen[fixed + int(kept.argmin())]
            continue
        new = unexplained > _COLLINEAR * gram.diagonal()
        margins = np.where(new, covariances**2, 0) / np.where(new, unexplained, 1) / noise - bars
        if len(chosen) - fixed >= most or margins.max() <= 0:
            break
        chosen.append(int(margins.argmax()))
    return chosen
