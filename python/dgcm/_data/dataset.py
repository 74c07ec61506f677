"""Columns on one clock."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dgcm import _core
from dgcm._aliases import Array, Floats, Ints
from dgcm._data.clock import ROW, Clock, Panel
from dgcm._data.columns import Column
from dgcm._data.frequencies import check_stamped_alike
from dgcm._data.lags import shifted_name
from dgcm._data.sample import Hypothesis, Sample, Series, Variable
from dgcm._errors import UntestableError
from dgcm._storage import Plain


@dataclass(frozen=True, eq=False)
class Dataset:
    """`n_rows` also counts rows that had no time stamp.

    A column of fewer times, or of a lower frequency, has its own rows and clock in `calendars`.
    """

    columns: Mapping[int, Column]
    clock: Clock
    n_rows: int
    calendars: Mapping[int, tuple[Array, Clock]] = field(default_factory=dict)

    def name(self, variable: Variable) -> str:
        return shifted_name(self.columns[variable.column].name, variable.lag)

    def subset(self, hypotheses: Iterable[Hypothesis]) -> Dataset:
        """Only the columns that `hypotheses` need."""
        columns = {v.column: self.columns[v.column] for h in hypotheses for s in h for v in s}
        return Dataset(columns, self.clock, self.n_rows, self.calendars)

    def copy(self) -> Dataset:
        return copy.deepcopy(self)

    def to_plain(self) -> Plain:
        return {
            "columns": {number: dict(vars(column)) for number, column in self.columns.items()},
            "clock": self.clock.to_plain(),
            "n_rows": self.n_rows,
            "calendars": {n: (rows, own.to_plain()) for n, (rows, own) in self.calendars.items()},
        }

    @classmethod
    def from_plain(cls, data: Plain) -> Dataset:
        return cls(
            {number: Column(**column) for number, column in data["columns"].items()},
            Clock.from_plain(data["clock"]),
            data["n_rows"],
            {n: (rows, Clock.from_plain(own)) for n, (rows, own) in data["calendars"].items()},
        )

    def sample(self, hypothesis: Hypothesis) -> Sample:
        """The rows on which every variable has a value."""
        x, y, z = hypothesis
        _core.check_size(len(self.clock.ticks), (len(x), len(y), len(z)), len(x) * len(y))
        self._check_usable([*x, *y], z)
        columns = {v.column: self.columns[v.column] for v in (*x, *y, *z)}
        if self.clock.stamps:
            check_stamped_alike(self.clock, {c.name: ~np.isnan(c.values) for c in columns.values()})
        shifted = {v: self.shift(columns[v.column].values, v) for v in (*x, *y, *z)}
        missing = np.zeros(len(self.clock.ticks), dtype=bool)
        for variable, values in shifted.items():
            absent = np.isnan(values)
            if len(absent) and absent.all():
                raise UntestableError(f"{self.name(variable)!r} has no rows with a value")
            missing |= absent
        rows = _as_slice(~missing)
        # The rows are counted in the steps of the coarsest series, as they would be apart.
        own = [self.calendars[n] for n in columns if n in self.calendars and self._unit(n) != ROW]
        listed, coarsest = min(
            own,
            key=lambda one: (one[1].unit == self.clock.unit, len(one[1].ticks)),
            default=(None, self.clock),
        )
        clock = coarsest.take(rows if listed is None else ~missing[listed])
        if clock.panel:
            numeric = [v for v in shifted if not columns[v.column].levels]
            order = _by_content(clock.panel, [shifted[v][rows] for v in numeric])
            rows, clock = np.flatnonzero(~missing)[order], clock.take(order)
        series = {
            v: Series(v, columns[v.column].name, shifted[v][rows], v.lag + columns[v.column].lag)
            for v in shifted
        }
        units = {columns[v.column].name: self._unit(v.column) for v in shifted if v.lag}
        return Sample(
            x=[series[variable] for variable in x],
            y=[series[variable] for variable in y],
            z=[part for variable in z for part in self._indicators(series[variable])],
            given=tuple(map(self.name, z)),
            clock=clock,
            rows=rows,
            n_dropped=self.n_rows - len(clock.ticks),
            lag_units=units,
        )

    def _unit(self, column: int) -> str:
        return (self.calendars[column][1] if column in self.calendars else self.clock).unit

    def shift(self, values: Floats, variable: Variable) -> Floats:
        """`values` at the variable's lag, on its column's calendar."""
        if variable.column not in self.calendars:
            return self.clock.shift(values, variable.lag)
        rows, own_clock = self.calendars[variable.column]
        shifted = np.full(len(values), np.nan)
        shifted[rows] = own_clock.shift(values[rows], variable.lag)
        return shifted

    def _check_usable(self, tested: Sequence[Variable], z: Sequence[Variable]) -> None:
        for variable in (*tested, *z):
            column = self.columns[variable.column]
            if problem := column.problem or column.wild:
                raise UntestableError(problem)
        for variable in tested:
            if levels := self.columns[variable.column].levels:
                raise UntestableError(
                    f"{self.name(variable)!r} holds categories, such as {levels[0]!r}, which can "
                    "only stand in z; to test it, pass 0/1 indicators"
                )
        for variable in z:
            if variable.lag < 0:
                raise UntestableError(
                    f"z holds the lead {self.name(variable)!r}, but z must be known at the time "
                    "of its row; lag x and y instead"
                )

    def _indicators(self, series: Series) -> list[Series]:
        levels = self.columns[series.variable.column].levels
        if levels is None:
            return [series]
        codes, first = np.unique(series.values, return_index=True)
        try:
            _core.check_size(len(series.values), (1, 1, max(len(codes) - 1, 0)), 1)
        except _core.LimitError as error:
            message = (
                f"{series.name!r} has {len(codes)} categories, too many: {error}. The default "
                "regression takes any number of them as one column of numeric codes"
            )
            raise UntestableError(message) from error
        return [
            Series(
                series.variable,
                f"{series.column_name}={levels[int(code)]}",
                1.0 * (series.values == code),
                series.steps_back,
            )
            for code in codes[np.argsort(first)][1:]
        ]


def _by_content(panel: Panel, columns: Sequence[Floats]) -> Ints:
    """The rows, with the units in an order that their values decide. The draws follow that order,
    so it must not depend on labels, nor on the columns' order, origin, scale or sign."""
    sizes = np.zeros(len(panel.unit))
    for values in columns if len(sizes) else ():
        scaled = values / (np.abs(values).max() or 1)
        sizes += ((scaled - scaled.mean()) / (scaled.std() or 1)) ** 2
    keys = np.bincount(panel.unit, sizes * np.sqrt(2 + panel.period))
    return np.argsort(np.argsort(np.argsort(keys))[panel.unit], kind="stable")


def _as_slice(keep: Array) -> Array | slice:
    """A slice if the kept rows are consecutive, so that no column is copied."""
    count = int(np.count_nonzero(keep))
    start = int(np.argmax(keep)) if count else 0
    return slice(start, start + count) if keep[start : start + count].all() else keep
