"""The times of the rows: counted in steps, and cut at long gaps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dgcm._aliases import Array, Floats, Ints
from dgcm._data.stamps import Stamps
from dgcm._storage import Plain

_SECOND = np.timedelta64(1, "s")
_DAY = 86_400.0
# A gap is long past this many typical steps, unless a weekend or holidays could explain it.
_LONG_GAP_STEPS = 5
_LONGEST_HOLIDAY = 11.5 * _DAY
_LONGEST_WEEKEND = 4.5 * _DAY
_MOST_STEPS_IN_WEEKEND = 10_000


@dataclass(frozen=True, eq=False)
class Clock:
    """`labels` are row numbers unless `stamped`. `stretches` number the runs between long gaps."""

    ticks: Floats
    labels: Array
    stamped: bool
    stretches: Ints | None = None
    stamps: Stamps | None = None

    @classmethod
    def of_rows(cls, rows: int) -> Clock:
        return cls(np.arange(rows, dtype=np.float64), np.arange(rows), stamped=False)

    @classmethod
    def of_stamps(cls, stamps: Stamps) -> Clock:
        """`stamps` must be strictly increasing."""
        if len(stamps.instants) < 2:
            return cls(np.zeros(len(stamps.instants)), stamps.labels, True, None, stamps)
        gaps = np.diff(stamps.instants)
        in_seconds = gaps.dtype.kind == "m"
        if in_seconds and np.datetime_data(gaps.dtype)[0] in ("Y", "M"):
            gaps = gaps.astype("timedelta64[s]")
        gaps = gaps / _SECOND if in_seconds else gaps.astype(np.float64)
        typical = float(np.median(gaps))
        allowed = _LONG_GAP_STEPS * typical
        if stamps.dated and typical < 1.5 * _DAY:
            closure = _LONGEST_HOLIDAY if typical > 0.8 * _DAY else _LONGEST_WEEKEND
            allowed = max(allowed, min(closure, _MOST_STEPS_IN_WEEKEND * typical))
        long = gaps > allowed
        stretches = np.concatenate([[0], np.cumsum(long)]) if long.any() else None
        return cls(count_steps(gaps)[0], stamps.labels, True, stretches, stamps)

    def to_plain(self) -> Plain:
        return vars(self) | {"stamps": self.stamps and dict(vars(self.stamps))}

    @classmethod
    def from_plain(cls, data: Plain) -> Clock:
        return replace(cls(**data), stamps=data["stamps"] and Stamps(**data["stamps"]))

    def segment_starts(self) -> list[int]:
        """The rows that follow a long gap."""
        if self.stretches is None:
            return []
        return [int(row) + 1 for row in np.flatnonzero(np.diff(self.stretches))]

    def take(self, rows: Array | slice) -> Clock:
        stretches = None if self.stretches is None else self.stretches[rows]
        return Clock(self.ticks[rows], self.labels[rows], self.stamped, stretches)

    def shift(self, values: Floats, lag: int) -> Floats:
        """`values` from `lag` rows earlier, with NaN where that would cross a long gap."""
        if lag == 0:
            return values
        shifted = np.full(len(values), np.nan)
        if abs(lag) < len(values):
            early, late = slice(None, -abs(lag)), slice(abs(lag), None)
            source, target = (early, late) if lag > 0 else (late, early)
            shifted[target] = values[source]
            if self.stretches is not None:
                shifted[target][self.stretches[early] != self.stretches[late]] = np.nan
        return shifted


def count_steps(gaps: Floats) -> tuple[Floats, float]:
    """Times from the gaps between them, counted in the usual short gap; and that gap.

    Nearly whole steps are made whole, which evens out months and clock changes.
    """
    positive = gaps[gaps > 0]
    if not len(positive):
        return np.zeros(len(gaps) + 1), 1.0
    short = np.partition(positive, len(positive) // 10)[len(positive) // 10]
    step = float(positive[(positive > 0.8 * short) & (positive < 1.25 * short)].mean())
    steps = gaps / step
    whole = np.rint(steps)
    steps = np.where((whole > 0) & (np.abs(steps - whole) < 0.15), whole, steps)
    return np.concatenate([[0.0], np.cumsum(steps)]), step
