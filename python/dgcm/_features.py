"""Which products of residuals are tested: the linear ones, or transforms of them as well."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgcm import _engine
from dgcm._input import Sample
from dgcm._regression.residuals import Residuals, Workspace
from dgcm._types import Floats


class Product(NamedTuple):
    """The columns of X and Y that a product comes from, and what it would show."""

    x: int
    y: int
    kind: str


@dataclass(frozen=True, eq=False)
class Products:
    """`pairs` index the columns of `residuals`, one pair for each of `meanings`."""

    residuals: Residuals
    pairs: list[tuple[int, int]]
    meanings: list[Product]


def linear_products(residuals: Residuals) -> Products:
    pairs = list(itertools.product(range(len(residuals.x)), range(len(residuals.y))))
    return Products(residuals, pairs, [Product(i, j, "linear") for i, j in pairs])


def nonlinear_products(residuals: Residuals, sample: Sample, workspace: Workspace) -> Products:
    """Adds each residual's bounded size, and the residual weighted by each covariate."""
    weights = {f"varies with {series.name}": _high_or_low(series.values) for series in sample.z}
    widths = [(2 + len(weights)) * len(side) for side in (residuals.x, residuals.y)]
    count = len(residuals.x) * len(residuals.y) * (4 + 2 * len(weights))
    _engine.check_size(sample.n_obs, (widths[0], widths[1], len(sample.z)), count)

    # Sizes come from before standardising: a burst is then a clean step that the sieve can find,
    # where dividing by a smooth scale would leave both series the same dips at its edges.
    plain, transforms, unscaled = {}, {}, iter(residuals.unscaled())
    for side, columns in enumerate((residuals.x, residuals.y)):
        for column, residual in enumerate(columns):
            plain[side, column, "value"] = unit = _unit(residual)
            transforms[side, column, "size"] = _ranks(np.abs(_unit(next(unscaled))).round(7))
            for label, weight in weights.items():
                transforms[side, column, label] = np.tanh(unit / 3) * weight
    regressed, terms = _regress_again(list(transforms.values()), sample, workspace)
    features = plain | {
        k: _unit(r) for k, r in zip(transforms, regressed, strict=True) if r is not None
    }

    sides = [[key for key in features if key[0] == side] for side in (0, 1)]
    pairs, meanings = [], []
    for (i, (_, x, x_form)), (j, (_, y, y_form)) in itertools.product(*map(enumerate, sides)):
        if kind := _kind(x_form, y_form, sample.x[x].name, sample.y[y].name):
            pairs.append((i, j))
            meanings.append(Product(x, y, kind))
    x_columns, y_columns = ([features[key] for key in side] for side in sides)
    absorbed = max(terms, residuals.absorbed[0]), residuals.absorbed[1]
    return Products(Residuals(x_columns, y_columns, absorbed), pairs, meanings)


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


def _regress_again(
    columns: list[Floats], sample: Sample, workspace: Workspace
) -> tuple[list[Floats | None], int]:
    """None stands for a transform with no noise of its own, like the size of a ±1 series."""
    design = workspace.design(sample, standardize=False)
    selections = design.select(columns, len(columns), workspace.threads)
    if not any(selections):
        return [None] * len(columns), 0
    residuals, (terms, _), _ = design.residuals([s for s in selections if s], workspace.threads)
    remaining = iter(residuals)
    return [next(remaining) if selection else None for selection in selections], terms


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
