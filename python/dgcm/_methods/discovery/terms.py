"""What a series may be regressed on: the anomalies of all at each lag, and forms of them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Variable
from dgcm._methods.discovery.candidates import standard
from dgcm._methods.stepwise import LinearFit, Products
from dgcm._testing.tester import Anomaly

# How many slow cosines a slope may drift along.
WAVES = 3
# A series' own past is conditioned on this far beyond the longest lag.
_DEEPER = 2
# A row may lack its deeper lags, if requiring them would cost more than this share of the rows.
_SPARE_ROWS = 0.1
# Trends and seasons smaller than this, in standard deviations, are not worth putting back.
_FAINT = 0.02


class Form(Enum):
    """How a variable may act on a series."""

    VALUE = "linear"
    SIZE = "size"
    CURVE = "curve"
    BUMP = "bump"
    DRIFT = "drift"
    PRODUCT = "product"
    # What the sieve took out of it. That may have been slow noise, which the relation then needs.
    TIME = "time"


BENDS: dict[Form, Callable[[Floats], Floats]] = {
    Form.SIZE: np.abs,
    Form.CURVE: lambda values: np.tanh(1.5 * values),
    Form.BUMP: lambda values: np.exp(-(values**2)),
}


class Term(NamedTuple):
    """`detail` is a product's other variable, a drift's wave, or a category."""

    variable: Variable
    form: Form = Form.VALUE
    detail: Variable | int = 0

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those whose noise it carries."""
        if isinstance(self.detail, Variable):
            return tuple(dict.fromkeys([self.variable, self.detail]))
        return () if self.form is Form.TIME else (self.variable,)


class Design:
    """A row of `matrix` for each of `terms`: first the values, and then the forms that were added.

    All series share one weight for each time, so that fits in either direction compare.
    """

    def __init__(
        self,
        dataset: Dataset,
        anomalies: Mapping[int, Anomaly],
        rows: Mapping[int, tuple[Bools, int]],
        drivers: Sequence[Variable],
        max_lag: int,
    ) -> None:
        """`rows` holds each series' `usable_rows`, and `anomalies` also cover numeric drivers."""
        self.dataset, self.series, self.drivers = dataset, list(rows), drivers
        self.max_lag, self._anomalies, self._rows = max_lag, anomalies, rows
        self._unshifted: dict[tuple[int, Form], Floats] = {}
        self._products: dict[object, Products] = {}
        values = [
            Term(Variable(column, lag))
            for column, (_, depth) in rows.items()
            for lag in range(max(depth, max_lag) + 1)
        ]
        # The variables that may act through a form, nearest first.
        lagged = [term.variable for term in values if 0 < term.variable.lag <= max_lag]
        for driver in drivers:
            if levels := dataset.columns[driver.column].levels:
                values += [Term(driver, detail=code) for code in range(1, len(levels))]
            else:
                own = [Variable(driver.column, driver.lag + lag) for lag in range(max_lag + 1)]
                values, lagged = [*values, *map(Term, own)], lagged + own
        self.lagged = sorted(dict.fromkeys(lagged), key=lambda variable: variable.lag)
        self.terms: list[Term] = []
        self.place: dict[Term, int] = {}
        self.matrix = np.empty((0, len(dataset.clock.ticks)))
        self.add(values)
        scales = np.log([anomalies[column].scale for column in rows])
        scales = np.nan_to_num(scales - np.nanmean(scales, axis=1, keepdims=True))
        self._weights = np.exp(-2 * scales.mean(axis=0))

    def add(self, terms: Iterable[Term]) -> bool:
        """Whether any was new."""
        if not (new := [term for term in dict.fromkeys(terms) if term not in self.place]):
            return False
        old, self.matrix = self.matrix, np.empty((len(self.terms) + len(new), self.matrix.shape[1]))
        self.matrix[: len(old)] = old
        for place, term in enumerate(new, len(old)):
            self.place[term], self.matrix[place] = place, self.evaluate(term)
        self.terms += new
        self._products.clear()
        return True

    def present(self, column: int) -> int:
        """The place of a series' own value."""
        return self.place[Term(Variable(column))]

    def weights(self, *targets: int) -> Floats:
        """Zero on the rows that not all of `targets` can use."""
        usable = np.logical_and.reduce([self._rows[target][0] for target in targets])
        return np.asarray(self._weights * usable)

    def products(self, *targets: int) -> Products:
        """Under those weights. Targets with the same rows share them."""
        if targets not in self._products:
            weights = self.weights(*targets)
            if (rows := np.packbits(weights > 0).tobytes()) not in self._products:
                self._products[rows] = Products.of_centred(self.matrix, weights)
            self._products[targets] = self._products[rows]
        return self._products[targets]

    def residual(self, target: int, fit: LinearFit, weights: Floats) -> Floats:
        left = self.matrix[self.present(target)] - fit.coefficients @ self.matrix[fit.chosen]
        return np.asarray(left - left @ weights / weights.sum())

    def evaluate(self, term: Term) -> Floats:
        """With a guess on the rows where a variable has no value."""
        variable, form, detail = term
        if isinstance(detail, Variable):
            return self.evaluate(Term(variable)) * self.evaluate(Term(detail))
        if form is Form.DRIFT:
            return np.asarray(self.evaluate(Term(variable)) * self.waves[detail])
        if (column := self.dataset.columns[variable.column]).levels:
            return np.asarray(1.0 * (self.dataset.shift(column.values, variable) == detail))
        if (key := (variable.column, form)) not in self._unshifted:
            self._unshifted[key] = _carried_on(self._in_form(*key))
        values = self._unshifted[key]
        shifted = self.dataset.shift(values, variable).copy()
        lacking = np.flatnonzero(np.isnan(shifted))
        shifted[lacking] = np.where(lacking > 0, values[lacking - 1], 0)
        return shifted

    def time_terms(self, variables: Iterable[Variable]) -> list[Term]:
        """For those that had more than a line taken out."""
        return [Term(one, Form.TIME) for one in variables if one.column in self._shaped_by_time]

    @functools.cached_property
    def waves(self) -> Floats:
        return np.asarray(np.cos(np.pi * np.outer(np.arange(1, WAVES + 1), self._time)))

    @functools.cached_property
    def _time(self) -> Floats:
        ticks = self.dataset.clock.ticks
        return np.asarray((ticks - ticks.min()) / np.ptp(ticks))

    @functools.cached_property
    def _shaped_by_time(self) -> set[int]:
        sizes = {one: np.nanmedian(abs(self._in_form(one, Form.TIME))) for one in self._anomalies}
        return {column for column, size in sizes.items() if size > _FAINT}

    def _in_form(self, column: int, form: Form) -> Floats:
        values, scale = self._anomalies[column]
        if form is Form.VALUE:
            return values
        if form is Form.TIME:
            whole = standard(self.dataset.columns[column].values)
            return _less_line(_less_line(whole, values, scale**-2), self._time)
        return _less_line(BENDS[form](standard(values)), values)


def usable_rows(dataset: Dataset, column: int, max_lag: int, wanted: Bools) -> tuple[Bools, int]:
    """The rows on which a series is regressed, and how many of its own lags all of them have."""
    lags = (Variable(column, lag) for lag in range(max_lag + _DEEPER + 1))
    known = [~np.isnan(dataset.shift(dataset.columns[column].values, one)) for one in lags]
    rows = np.logical_and.accumulate(known) & wanted
    counts = rows.sum(axis=1)
    depth = int(np.flatnonzero(counts >= (1 - _SPARE_ROWS) * counts[1])[-1])
    return rows[depth].copy(), depth


def _less_line(values: Floats, on: Floats, weights: Floats | float = 1.0) -> Floats:
    known = ~np.isnan(values + on)
    weights, x, y = np.where(known, weights, 0), np.where(known, on, 0), np.where(known, values, 0)
    x_mean, y_mean = (one @ weights / weights.sum() for one in (x, y))
    pull = weights * (x - x_mean)
    return np.asarray(values - y_mean - (on - x_mean) * (pull @ y) / (pull @ (x - x_mean) or 1))


def _carried_on(values: Floats) -> Floats:
    """Each missing value as the last known one, fading as the series does."""
    if not (missing := np.isnan(values)).any():
        return values
    known, rows = np.nan_to_num(values), np.arange(len(values))
    before = known[:-1] * ~missing[1:]
    memory = np.clip(before @ known[1:] / (before @ before or 1), -1, 1)
    last = np.maximum.accumulate(np.where(missing, 0, rows))
    return np.asarray(known[last] * memory ** (rows - last))
