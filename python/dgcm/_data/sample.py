"""A hypothesis, and the complete rows on which it is tested."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgcm._aliases import Array, Floats
from dgcm._data.clock import Clock
from dgcm._data.lags import shifted_name
from dgcm._errors import NoNoiseError, UntestableError


class Variable(NamedTuple):
    """A column of a dataset, `lag` steps back."""

    column: int
    lag: int = 0


class Hypothesis(NamedTuple):
    """X is independent of Y given Z and time."""

    x: tuple[Variable, ...]
    y: tuple[Variable, ...]
    z: tuple[Variable, ...] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """A variable over the rows of a sample. `steps_back` includes its column's own lag."""

    variable: Variable
    column_name: str
    values: Floats
    steps_back: int = 0

    @property
    def name(self) -> str:
        return shifted_name(self.column_name, self.variable.lag)


@dataclass(frozen=True, eq=False)
class Sample:
    """In `z`, categories have become indicators; `given` names Z as the user did.

    `rows` are those of the dataset. A panel's units are not in the order of their names.
    """

    x: list[Series]
    y: list[Series]
    z: list[Series]
    given: tuple[str, ...]
    clock: Clock
    rows: Array | slice
    n_dropped: int
    lag_units: dict[str, str]

    @property
    def n_obs(self) -> int:
        return len(self.clock.ticks)

    def z_matrix(self) -> Floats:
        return side_by_side([series.values for series in self.z], self.n_obs)

    def design_key(self) -> Hashable:
        """Equal for samples of one dataset that have the same Z on the same rows."""
        rows = self.rows
        if isinstance(rows, slice):
            kept: Hashable = rows.start, rows.stop
        else:
            kept = (np.packbits(rows) if rows.dtype == bool else rows).tobytes()
        return tuple(series.variable for series in self.z), kept, self.clock.unit

    def require_rows(self, needed: int) -> None:
        if self.n_obs < needed:
            lost = f" ({self.n_dropped} more lack a value, a lag or a match)" * bool(self.n_dropped)
            covariates = f" with {len(self.z)} column{'s' * (len(self.z) > 1)} in z" * bool(self.z)
            raise UntestableError(
                f"x and y have too few rows: {self.n_obs} are usable{lost}, "
                f"and at least {needed} rows are needed{covariates}"
            )


def check_distinct(sample: Sample) -> None:
    """Refuses a series that stands on two sides, unless it only lacks noise among others."""
    sides = {"x": sample.x, "y": sample.y, "z": sample.z}
    seen: dict[bytes, list[tuple[str, Series]]] = {}
    stride = max(1, sample.n_obs // 32)
    for side, members in sides.items():
        for series in members:
            alike = seen.setdefault(series.values[::stride].tobytes(), [])
            for other_side, other in alike:
                harmless = other_side == side or (side == "z" and len(sides[other_side]) > 1)
                if (
                    not harmless
                    and np.array_equal(series.values, other.values)
                    and (other.values != other.values[:1]).any()
                ):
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


def determined_error(series: Series, sample: Sample) -> NoNoiseError:
    time = "the unit and time" if sample.clock.panel else "time"
    return NoNoiseError(
        f"{series.name!r} is determined exactly by {'z and ' * bool(sample.z)}{time}, up to "
        "rounding, so it has no noise left to test",
        series.variable,
    )


def side_by_side(columns: Sequence[Floats], rows: int) -> Floats:
    """A matrix whose columns are each contiguous."""
    if len(columns) == 1:
        return columns[0][:, None]
    return np.array(columns, dtype=np.float64).reshape(len(columns), rows).T
