"""Columns on one clock, and the complete rows that one test takes from them."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dgcm import _engine
from dgcm._input.clock import Clock
from dgcm._input.columns import Column
from dgcm._input.shifts import shifted_name
from dgcm._types import Array, Floats, NoNoiseError, UntestableError


class Variable(NamedTuple):
    """A column of a panel, `lag` rows back."""

    column: int
    lag: int = 0


@dataclass(frozen=True, eq=False)
class Series:
    """A variable over the rows of a sample."""

    variable: Variable
    column_name: str
    values: Floats

    @property
    def name(self) -> str:
        return shifted_name(self.column_name, self.variable.lag)


@dataclass(frozen=True, eq=False)
class Sample:
    """In `z`, categories have become indicators; `given` names Z as the user did."""

    x: list[Series]
    y: list[Series]
    z: list[Series]
    given: tuple[str, ...]
    clock: Clock
    rows: Array | slice
    n_dropped: int

    @property
    def n_obs(self) -> int:
        return len(self.clock.ticks)

    def z_matrix(self) -> Floats:
        return _engine.matrix([series.values for series in self.z], self.n_obs)

    def design_key(self) -> Hashable:
        """Equal for samples of one panel that have the same Z on the same rows."""
        rows = self.rows
        kept = (rows.start, rows.stop) if isinstance(rows, slice) else np.packbits(rows).tobytes()
        return tuple(series.variable for series in self.z), kept

    def require_rows(self, needed: int) -> None:
        if self.n_obs < needed:
            lost = f" ({self.n_dropped} more lack a value, a lag or a match)" * bool(self.n_dropped)
            covariates = f" with {len(self.z)} column{'s' * (len(self.z) > 1)} in z" * bool(self.z)
            raise UntestableError(
                f"x and y have too few rows: {self.n_obs} are usable{lost}, "
                f"and at least {needed} rows are needed{covariates}"
            )


@dataclass(frozen=True, eq=False)
class Panel:
    """`n_rows` also counts rows that had no time stamp.

    A column that was joined in from fewer times has its own rows and clock in `calendars`.
    """

    columns: Mapping[int, Column]
    clock: Clock
    n_rows: int
    calendars: Mapping[int, tuple[Array, Clock]] = field(default_factory=dict)

    def name(self, variable: Variable) -> str:
        return shifted_name(self.columns[variable.column].name, variable.lag)

    def subset(self, variables: Iterable[Variable]) -> Panel:
        columns = {variable.column: self.columns[variable.column] for variable in variables}
        return Panel(columns, self.clock, self.n_rows, self.calendars)

    def copy(self) -> Panel:
        return copy.deepcopy(self)

    def sample(self, x: Sequence[Variable], y: Sequence[Variable], z: Sequence[Variable]) -> Sample:
        """The rows on which every variable has a value."""
        _engine.check_size(len(self.clock.ticks), (len(x), len(y), len(z)), len(x) * len(y))
        self._check_usable([*x, *y], z)
        shifted = {variable: self._shifted(variable) for variable in (*x, *y, *z)}
        missing = np.zeros(len(self.clock.ticks), dtype=bool)
        for variable, values in shifted.items():
            absent = np.isnan(values)
            if len(absent) and absent.all():
                raise UntestableError(f"{self.name(variable)!r} has no rows with a value")
            missing |= absent
        rows = _as_slice(~missing)
        series = {v: Series(v, self.columns[v.column].name, shifted[v][rows]) for v in shifted}
        clock = self.clock.take(rows)
        return Sample(
            x=[series[variable] for variable in x],
            y=[series[variable] for variable in y],
            z=[part for variable in z for part in self._indicators(series[variable])],
            given=tuple(map(self.name, z)),
            clock=clock,
            rows=rows,
            n_dropped=self.n_rows - len(clock.ticks),
        )

    def _shifted(self, variable: Variable) -> Floats:
        values = self.columns[variable.column].values
        if variable.column not in self.calendars:
            return self.clock.shift(values, variable.lag)
        rows, own_clock = self.calendars[variable.column]
        shifted = np.full(len(values), np.nan)
        shifted[rows] = own_clock.shift(values[rows], variable.lag)
        return shifted

    def _check_usable(self, tested: Sequence[Variable], z: Sequence[Variable]) -> None:
        for variable in (*tested, *z):
            if problem := self.columns[variable.column].problem:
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
            _engine.check_size(len(series.values), (1, 1, max(len(codes) - 1, 0)), 1)
        except ValueError as error:
            message = f"{series.name!r} has {len(codes)} categories, too many: {error}"
            raise UntestableError(message) from error
        return [
            Series(
                series.variable,
                f"{series.column_name}={levels[int(code)]}",
                1.0 * (series.values == code),
            )
            for code in codes[np.argsort(first)][1:]
        ]


def _as_slice(keep: Array) -> Array | slice:
    """A slice if the kept rows are consecutive, so that no column is copied."""
    count = int(np.count_nonzero(keep))
    start = int(np.argmax(keep)) if count else 0
    return slice(start, start + count) if keep[start : start + count].all() else keep


def check_distinct(sample: Sample) -> None:
    """Refuses a constant X or Y, and a series that stands on two sides."""
    seen: dict[bytes, list[tuple[str, Series]]] = {}
    stride = max(1, sample.n_obs // 32)
    for side, members in (("x", sample.x), ("y", sample.y), ("z", sample.z)):
        for series in members:
            if side != "z" and series.values.min() == series.values.max():
                raise constant_error(series)
            alike = seen.setdefault(series.values[::stride].tobytes(), [])
            for other_side, other in alike:
                if other_side != side and np.array_equal(series.values, other.values):
                    kind = NoNoiseError if side == "z" else UntestableError
                    raise kind(
                        f"{other.name!r} in {other_side} and {series.name!r} in {side} are the "
                        f"same series at the same time, so {side} determines {other_side} "
                        "exactly; drop or lag one of them"
                    )
            alike.append((side, series))


def constant_error(series: Series) -> NoNoiseError:
    return NoNoiseError(
        f"{series.name!r} is constant on the rows used, so there is nothing to test",
        series.variable,
    )
