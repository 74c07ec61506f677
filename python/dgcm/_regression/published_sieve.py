"""The sieve estimator of the paper, with its cross-validation."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dgcm._aliases import Floats
from dgcm._checks import checked_int, checks_keywords
from dgcm._storage import Stored

_FOLDS = 4


class PublishedSieve(Stored, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The paper's additive Legendre sieve (arXiv:2504.21647), for reproducing its results.

    It depends on the units of the data, so prefer `Sieve`. The last column of `X` is rescaled
    time, from 0 to 1, and rows are in time order.

    Parameters
    ----------
    sizes : sequence of int
        The numbers of time polynomials and of covariate polynomials to choose among.

    Attributes
    ----------
    size_ : (int, int)
        The pair that cross-validation chose.
    """

    _kind = "PublishedSieve"

    @checks_keywords
    def __init__(self, sizes: Sequence[int] = (2, 4, 6, 8, 10)) -> None:
        self.sizes = sizes

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fits each of four interleaved folds, scores it two rows later, and refits the best."""
        rows, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=8
        )
        sizes = [checked_int("sizes", size, 1, 100) for size in self.sizes]
        if not sizes:
            raise ValueError("sizes is empty; give at least one, such as (2, 4)")
        candidates = itertools.product(sizes, sizes if rows.shape[1] > 1 else [1])
        self.size_ = min(candidates, key=lambda size: _held_out_error(_basis(rows, *size), target))
        self.coef_ = np.linalg.lstsq(_basis(rows, *self.size_), target, rcond=None)[0]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(_basis(rows, *self.size_) @ self.coef_)


def _legendre(unit: Floats, count: int) -> Floats:
    """The first polynomials that are orthonormal on [0, 1]."""
    return np.asarray(legvander(2 * unit - 1, count - 1) * np.sqrt(2 * np.arange(count) + 1))


def _basis(X: Floats, in_time: int, in_covariate: int) -> Floats:
    time, z = _legendre(X[:, -1], in_time), X[:, :-1]
    if not z.shape[1]:
        return time
    root = np.hypot(z, 1)
    mapped = _legendre(0.5 + z / (2 * root), in_covariate) * (root**-1.5 / np.sqrt(2))[..., None]
    return np.asarray(time[:, None, None, :] * mapped[..., None]).reshape(len(X), -1)


def _held_out_error(basis: Floats, y: Floats) -> float:
    errors = []
    for fold in range(_FOLDS):
        fitted, scored = slice(fold, None, _FOLDS), slice(fold + 2, None, _FOLDS)
        coefficients = np.linalg.lstsq(basis[fitted], y[fitted], rcond=None)[0]
        errors.append(np.mean((y[scored] - basis[scored] @ coefficients) ** 2))
    return float(np.mean(errors))
