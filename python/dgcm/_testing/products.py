"""Which products of residuals are tested: the linear ones, or transforms of them as well."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats
from dgcm._data.names import distinct_names
from dgcm._data.sample import Sample
from dgcm._regression.regressions import Regressions, Residuals


class Product(NamedTuple):
    """The columns of X and Y that a product comes from, and what it would show."""

    x: int
    y: int
    kind: str = "linear"


class Products(NamedTuple):
    """Factors from X and Y, and the column that each comes from.

    `kinds` lists the tested pairs of factors. Without it, every pair is a linear product.
    """

    x: list[_core.Residual]
    y: list[_core.Residual]
    x_columns: list[int]
    y_columns: list[int]
    kinds: dict[tuple[int, int], str] | None = None

    def pairs(self) -> list[tuple[int, int]] | None:
        return None if self.kinds is None else list(self.kinds)

    def meaning(self, x: int, y: int) -> Product:
        product = Product(self.x_columns[x], self.y_columns[y])
        return product if self.kinds is None else product._replace(kind=self.kinds[x, y])


def linear_products(residuals: Residuals) -> Products:
    x, y = residuals.x, residuals.y
    return Products(list(x.values()), list(y.values()), list(x), list(y))


def nonlinear_products(residuals: Residuals, sample: Sample, regressions: Regressions) -> Products:
    """Adds each residual's bounded size, and the residual weighted by each covariate."""
    covariates = zip(distinct_names(series.name for series in sample.z), sample.z, strict=True)
    weights = {f"varies with {name}": _high_or_low(series.values) for name, series in covariates}
    widths = [(2 + len(weights)) * len(side) for side in (residuals.x, residuals.y)]
    count = len(residuals.x) * len(residuals.y) * (4 + 2 * len(weights))
    _core.check_size(sample.n_obs, (widths[0], widths[1], len(sample.z)), count)

    # Sizes come from before standardising: a burst is then a clean step that the sieve can find,
    # where dividing by a smooth scale would leave both series the same dips at its edges.
    factors, transforms = {}, {}
    for side, columns in enumerate((residuals.x, residuals.y)):
        for column, residual in columns.items():
            unit = _unit(residual.values)
            factors[side, column, "value"] = residual.with_values(unit)
            # The size of a binary outcome's residual tells nothing that its sign does not.
            if len(np.unique((sample.x, sample.y)[side][column].values)) > 2:
                transforms[side, column, "size"] = _ranks(np.abs(_unit(residual.unscaled)).round(7))
            for label, weight in weights.items():
                transforms[side, column, label] = np.tanh(unit / 3) * weight
    sources = [(sample.x, sample.y)[side][column] for side, column, _ in transforms]
    fit = regressions.unscaled_fit(sample, list(transforms.values()), sources)
    for key, regressed in zip(transforms, fit.residuals, strict=True):
        # A transform may have no noise of its own, like the size of a ±1 series.
        if isinstance(regressed, _core.Residual):
            factors[key] = regressed.with_values(_unit(regressed.values))

    sides = [[key for key in factors if key[0] == side] for side in (0, 1)]
    kinds = {}
    for (i, (_, x, x_form)), (j, (_, y, y_form)) in itertools.product(*map(enumerate, sides)):
        if kind := _kind(x_form, y_form, sample.x[x].name, sample.y[y].name):
            kinds[i, j] = kind
    x_factors, y_factors = ([factors[key] for key in side] for side in sides)
    x_columns, y_columns = ([column for _, column, _ in side] for side in sides)
    return Products(x_factors, y_factors, x_columns, y_columns, kinds)


def _kind(x_form: str, y_form: str, x_name: str, y_name: str) -> str | None:
    match x_form, y_form:
        case "value", "value":
            return "linear"
        case "size", "size":
            return "sizes move together"
        case "size", "value":
            return f"through the size of {x_name}"
        case "value", "size":
            return f"through the size of {y_name}"
        case ("value", weighted) | (weighted, "value"):
            return weighted
    return None


def _unit(values: Floats) -> Floats:
    scaled = values / np.abs(values).max()
    return np.asarray(scaled / np.sqrt(np.mean(scaled**2)))


def _high_or_low(values: Floats) -> Floats:
    """Near 1 in the upper half of a covariate and -1 in the lower, whatever its units."""
    return np.asarray(np.tanh(8 * (_ranks(values) - 0.5)))


def _ranks(values: Floats) -> Floats:
    """Between 0 and 1; ties share their middle rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[inverse] / len(values))
