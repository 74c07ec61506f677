"""From time stamps to steps: each row's tick, its place among lags, and the long gaps."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dgcm._aliases import Array, Bools, Floats, Ints
from dgcm._data.exports import plain_times, restored_times
from dgcm._data.stamps import Stamps
from dgcm._storage import Plain

_SECOND = np.timedelta64(1, "s")
_DAY = 86_400.0
_UNITS = {"year": 365.25 * _DAY, "quarter": 91.31 * _DAY, "month": 30.44 * _DAY, "week": 7 * _DAY}
_UNITS |= {"day": _DAY, "hour": 3600.0, "minute": 60.0, "second": 1.0}
# A gap is long past this many typical steps, unless a weekend or holidays could explain it.
_LONG_GAP_STEPS = 5
_LONGEST_HOLIDAY = 11.5 * _DAY
_LONGEST_WEEKEND = 4.5 * _DAY
_MOST_STEPS_IN_WEEKEND = 10_000
# Holidays for each row. The days on which four markets are all open stay within this.
_MOST_HOLIDAYS = 0.2
# Further than any lag reaches.
_BETWEEN_UNITS = 2**36
ROW = "1 row"
_BUSINESS_DAY = "1 business day"


@dataclass(frozen=True, eq=False)
class Panel:
    """Each stacked row's position among the `periods` and among the units' `names`."""

    periods: Clock
    period: Ints
    unit: Ints
    names: Array


@dataclass(frozen=True, eq=False)
class Clock:
    """`labels` are row numbers unless `stamped`. `stretches` number the runs between long gaps.

    `ticks` count steps of time. `places` count only the steps on which the series could have had
    a row, so no weekends of business days; a lag is one of those, and `unit` puts it in words.
    """

    ticks: Floats
    labels: Array
    stamped: bool
    stretches: Ints | None = None
    stamps: Stamps | None = None
    places: Ints | None = None
    unit: str = ROW
    panel: Panel | None = None

    @classmethod
    def of_rows(cls, rows: int) -> Clock:
        numbers = np.arange(rows)
        return cls(numbers.astype(np.float64), numbers, stamped=False, places=numbers)

    @classmethod
    def of_stamps(cls, stamps: Stamps) -> Clock:
        """`stamps` must be strictly increasing."""
        if (rows := len(stamps.instants)) < 2:
            return cls(np.zeros(rows), stamps.labels, True, None, stamps, np.arange(rows))
        gaps = gaps_between(stamps.instants)
        typical = float(np.median(gaps))
        allowed = _LONG_GAP_STEPS * typical
        if stamps.dated and typical < 1.5 * _DAY:
            closure = _LONGEST_HOLIDAY if typical > 0.8 * _DAY else _LONGEST_WEEKEND
            allowed = max(allowed, min(closure, _MOST_STEPS_IN_WEEKEND * typical))
        long = gaps > allowed
        ticks, step = count_steps(gaps)
        steps, unit = np.rint(gaps / step), _in_words(step, stamps)
        if stamps.dated and (opened := _open_steps(stamps.labels, step, long)) is not None:
            steps, unit = opened, _BUSINESS_DAY if step > 0.8 * _DAY else f"{unit} while open"
        elif np.mean(np.abs(gaps / step - steps) > 0.2) > 0.2:
            # Irregular times have no step to miss.
            steps, unit = np.where(long, rows, 1), ROW
        places = np.append(0, np.cumsum(np.clip(steps, 1, rows).astype(np.int64)))
        stretches = np.append(0, np.cumsum(long)) if long.any() else None
        return cls(ticks, stamps.labels, True, stretches, stamps, places, unit)

    @classmethod
    def of_panel(cls, periods: Clock, period: Ints, unit: Ints, names: Array) -> Clock:
        """For rows in order of `unit` and `period`. No lag crosses from one unit to the next."""
        clock = periods.take(period)
        if len(names) < 2 or clock.places is None or not len(unit):
            return clock
        steps = np.where(np.diff(unit) == 0, np.diff(clock.places), _BETWEEN_UNITS)
        if periods.unit == _BUSINESS_DAY:
            # Each market has its own holidays.
            short = np.diff(clock.labels) / _SECOND <= _LONGEST_HOLIDAY
            steps = _without_holidays(steps, short & (np.diff(unit) == 0))
        places = np.append(0, np.cumsum(steps))
        stretches = np.append(0, np.cumsum(np.diff(places) > _LONG_GAP_STEPS))
        panel = Panel(periods, period, unit, names)
        return replace(clock, stretches=stretches, places=places, panel=panel)

    def to_plain(self) -> Plain:
        if self.panel:
            return dict(vars(self.panel), periods=self.panel.periods.to_plain())
        stamps = self.stamps and dict(vars(self.stamps), own=plain_times(self.stamps.own))
        return {"ticks": self.ticks, "stamps": stamps}

    @classmethod
    def from_plain(cls, data: Plain) -> Clock:
        if "periods" in data:
            return cls.of_panel(
                cls.from_plain(data["periods"]), data["period"], data["unit"], data["names"]
            )
        if not (stamps := data["stamps"]):
            return cls.of_rows(len(data["ticks"]))
        return cls.of_stamps(Stamps(**stamps | {"own": restored_times(stamps.get("own"))}))

    def distinct(self) -> Clock:
        """Each of its times once, in order."""
        return self.panel.periods.take(np.unique(self.panel.period)) if self.panel else self

    def only(self, rows: Bools) -> Clock:
        """The clock that these rows would have had by themselves."""
        if self.panel:
            period = self.panel.period[rows]
            used = np.bincount(period, minlength=len(self.panel.periods.ticks)) > 0
            periods, period = self.panel.periods.only(used), np.cumsum(used)[period] - 1
            return Clock.of_panel(periods, period, self.panel.unit[rows], self.panel.names)
        return Clock.of_stamps(self.stamps.take(rows)) if self.stamps else self.take(rows)

    def unit_starts(self) -> list[int]:
        """The first row of each unit but the first."""
        return _after(np.diff(self.panel.unit) != 0) if self.panel else []

    @property
    def times(self) -> Any:
        """What picks these rows out of the user's frame."""
        return self.stamps.given if self.stamps else self.labels

    def segment_starts(self) -> list[int]:
        """The rows that follow a long gap."""
        return [] if self.stretches is None else _after(np.diff(self.stretches) != 0)

    def run_starts(self) -> list[int]:
        """The rows that follow any gap."""
        return [] if self.places is None else _after(np.diff(self.places) != 1)

    def take(self, rows: Array | slice) -> Clock:
        stretches, places = (None if a is None else a[rows] for a in (self.stretches, self.places))
        stamps = self.stamps and self.stamps.take(rows)
        labels = stamps.labels if stamps else self.labels[rows]
        panel = self.panel and replace(
            self.panel, period=self.panel.period[rows], unit=self.panel.unit[rows]
        )
        return Clock(
            self.ticks[rows], labels, self.stamped, stretches, stamps, places, self.unit, panel
        )

    def shift(self, values: Floats, lag: int) -> Floats:
        """`values` from `lag` places earlier, with NaN where there is no such row."""
        rows, places = len(values), self.places
        if lag == 0 or rows == 0:
            return values
        if places is None or places[-1] - places[0] < rows:
            edge = np.full(min(abs(lag), rows), np.nan)
            return np.append(edge, values[:-lag]) if lag > 0 else np.append(values[-lag:], edge)
        source = np.minimum(np.searchsorted(places, places - lag), rows - 1)
        return np.where(places[source] == places - lag, values[source], np.nan)


def gaps_between(instants: Array) -> Floats:
    """In seconds, unless the times are plain numbers."""
    gaps = np.diff(instants)
    if gaps.dtype.kind == "m" and np.datetime_data(gaps.dtype)[0] in ("Y", "M"):
        gaps = gaps.astype("timedelta64[s]")
    return np.asarray(gaps / _SECOND if gaps.dtype.kind == "m" else gaps, dtype=np.float64)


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


def _open_steps(local: Array, step: float, long: Bools) -> Floats | None:
    """The steps between rows without weekends, nights and holidays; None if there are none."""
    seconds = np.append(0, np.cumsum(gaps_between(local)))
    cycle = 7 * _DAY if seconds[-1] > 21 * _DAY else _DAY
    if step > cycle / 2 or seconds[-1] < 3 * cycle:
        return None
    size = round(cycle / _DAY) * max(round(_DAY / step), 1)
    exact = seconds * size / cycle
    # The slots are laid where most rows lie, since the first may be a stray.
    cycles, slots = np.divmod(np.rint(exact - np.quantile(exact % 1, 0.5, method="lower")), size)
    seen, counts = np.unique(slots, return_counts=True)
    shares = counts / (1 + np.count_nonzero(np.diff(cycles)))
    opened = seen[shares >= 0.25]
    # Rows that are missing at random leave slots empty too, but then the others are not full.
    if not 0 < len(opened) < 0.9 * size or shares.sum() < 0.6 * len(seen[shares >= 0.1]):
        return None
    steps = np.diff(cycles * len(opened) + np.searchsorted(opened, slots))
    return _without_holidays(steps, ~long & (np.diff(local.astype("M8[D]")).astype(int) > 0))


def _without_holidays(steps: Array, possible: Bools) -> Array:
    holidays = possible & (steps > 1)
    return np.where(
        holidays & (np.sum(steps[holidays] - 1) <= _MOST_HOLIDAYS * len(steps)), 1, steps
    )


def _in_words(step: float, stamps: Stamps) -> str:
    if stamps.instants.dtype.kind not in "Mm":
        return f"{step:.3g} time unit{'s' * (step != 1)}"
    for name, length in _UNITS.items():
        if (count := round(step / length)) and abs(step / length - count) < 0.03:
            return f"{count} {name}{'s' * (count > 1)}"
    return f"{step / _DAY:.3g} days" if step > _DAY else f"{step:.3g} seconds"


def _after(gaps: Bools) -> list[int]:
    return [int(row) + 1 for row in np.flatnonzero(gaps)]
