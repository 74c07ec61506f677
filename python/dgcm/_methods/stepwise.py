"""Stepwise least squares. It chooses what to test and to condition on, and never decides a test."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dgcm._aliases import Bools, Floats

# A column adds nothing when less than this share of it is new.
_COLLINEAR = 1e-9


class Products(NamedTuple):
    """A Gram matrix over `rows` rows: any row `of` it, its diagonal, and the entries beside that.

    Only the rows of chosen columns are ever asked for, so the whole is never formed.
    """

    of: Callable[[int], Floats]
    squares: Floats
    adjacent: Floats
    rows: int

    @classmethod
    def of_centred(cls, matrix: Floats, weights: Floats) -> Products:
        """Each row of `matrix` is a column of the regression. A constant one counts as zero."""
        total = weights.sum()
        means = matrix @ weights / (total or 1)
        sizes = np.einsum("ij,ij,j->i", matrix, matrix, weights)
        squares = sizes - total * means**2
        adjacent = np.einsum("ij,ij,j->i", matrix[1:], matrix[:-1], weights)
        adjacent -= total * means[1:] * means[:-1]
        varies = squares > _COLLINEAR * sizes

        @functools.cache
        def of(column: int) -> Floats:
            centred = (matrix[column] - means[column]) * varies[column]
            return np.asarray(matrix @ (weights * centred) * varies)

        return cls(of, squares * varies, adjacent, int(np.count_nonzero(weights)))

    def with_residual(self, column: int, fit: LinearFit) -> Products:
        """Once `column` is replaced by what its `fit` leaves."""
        left = self.of(column) - fit.coefficients @ fit.gram
        squares, adjacent = self.squares.copy(), self.adjacent.copy()
        left[column] = squares[column] = fit.residual
        for pair in {column - 1, column}.intersection(range(len(adjacent))):
            adjacent[pair] = left[pair + (pair == column)]

        def of(other: int) -> Floats:
            if other == column:
                return np.asarray(left)
            row = self.of(other).copy()
            row[column] = left[other]
            return row

        return Products(of, squares, adjacent, self.rows)


class LinearFit:
    """Least squares of `target` on the `chosen` columns, which must not be collinear.

    `shares` holds, for every column, the share of the residual variance that it explains given
    the other chosen ones, with its sign: a signed square of the partial correlation.
    """

    def __init__(self, products: Products, target: int, chosen: Sequence[int]) -> None:
        self.chosen, self._products = list(chosen), products
        squares = products.squares
        self.gram = np.array([products.of(one) for one in chosen]).reshape(-1, len(squares))
        inverse = np.linalg.inv(self.gram[:, self.chosen])
        self._slopes = inverse @ self.gram
        self.coefficients = self._slopes[:, target]
        left = squares - np.einsum("ij,ij->j", self.gram, self._slopes)
        self.residual = float(max(left[target], _COLLINEAR * squares[target], 1e-300))
        self._left = np.where(left > _COLLINEAR * squares, left, np.inf)
        self._covariances = products.of(target) - self.coefficients @ self.gram
        shares = self._covariances * np.abs(self._covariances) / self._left / self.residual
        own = self.coefficients * np.abs(self.coefficients) / inverse.diagonal()
        shares[self.chosen] = own / (np.abs(own) + self.residual)
        self.shares = shares.clip(-1, 1)

    def gains(self) -> Floats:
        """Twice the log likelihood that each column is worth."""
        return self._gain(np.abs(self.shares))

    def gains_in_pairs(self) -> Floats:
        """Likewise for each column that is not chosen, together with the next."""
        across = np.einsum("ij,ij->j", self.gram[:, 1:], self._slopes[:, :-1])
        sizes = np.sqrt(self._left)
        alike = (self._products.adjacent - across) / (sizes[1:] * sizes[:-1])
        pulls = self._covariances / sizes
        apart = np.where(alike**2 < 1 - math.sqrt(_COLLINEAR), 1 - alike**2, np.inf)
        second = (pulls[1:] - alike * pulls[:-1]) ** 2 / apart
        new = np.isfinite(sizes[1:] + sizes[:-1] + apart)
        return self._gain(new * (pulls[:-1] ** 2 + second) / self.residual)

    def _gain(self, shares: Floats) -> Floats:
        return np.asarray(-self._products.rows * np.log1p(-np.minimum(shares, 1 - _COLLINEAR)))


def choose_columns(
    products: Products,
    target: int,
    penalties: Floats,
    most: int,
    required: Sequence[int] = (),
    start: Sequence[int] = (),
    joined: Bools | None = None,
) -> tuple[LinearFit, float]:
    """A fit that no step improves, and its cost: the deviance plus the `penalties` of up to `most`
    columns beside the `required` ones. An infinite penalty bars a column.

    A column that is `joined` to the next may enter together with it: of a persistent series, only
    the step from one lag to the next may matter.
    """
    fixed = independent(products, required)
    free = [column for column in start if penalties[column] < np.inf]
    free = independent(products, free, fixed)[len(fixed) :]
    in_pairs = None if joined is None else np.where(joined, penalties[1:] + penalties[:-1], np.inf)
    seen: dict[frozenset[int], tuple[LinearFit, float]] = {}
    for _ in range(len(free) + 4 * most + 1):
        fit = LinearFit(products, target, fixed + free)
        margins = fit.gains() - penalties
        if len(free) <= most:
            if frozenset(free) in seen:
                break
            cost = products.rows * math.log(fit.residual) + float(penalties[free].sum())
            seen[frozenset(free)] = fit, cost
        if free and (margins[free].min() < 0 or len(free) > most):
            del free[int(margins[free].argmin())]
            continue
        margins[fit.chosen] = -np.inf
        if margins.max() > 0:
            free.append(int(margins.argmax()))
        elif in_pairs is not None and (margins := fit.gains_in_pairs() - in_pairs).max() > 0:
            free += [int(margins.argmax()), int(margins.argmax()) + 1]
        else:
            break
    return min(seen.values(), key=lambda one: one[1])


def independent(products: Products, columns: Sequence[int], held: Sequence[int] = ()) -> list[int]:
    """`held`, and those of `columns` that add something to the ones before them."""
    if not (every := [*held, *columns]):
        return []
    gram = np.array([products.of(one)[every] for one in every])
    kept = []
    for place, column in enumerate(every):
        if gram[place, place] > _COLLINEAR * products.squares[column]:
            gram -= np.outer(gram[place], gram[place] / gram[place, place])
            kept.append(column)
    return kept
