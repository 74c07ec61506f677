"""Series that share a table, but not their frequency or their way of stamping it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from dgcm._aliases import Bools, Floats, Ints
from dgcm._data.clock import ROW, Clock, Panel
from dgcm._data.stamps import show
from dgcm._errors import UntestableError

_LEAST_ROWS = 10
_ENOUGH_STEPS = 8
# A few stamps of a series may be strays.
_FEW = 0.02


def own_calendar(clock: Clock, rows: Ints | None, values: Floats) -> tuple[Bools, Clock] | None:
    """The times of `clock` that a column counts its lags in, unless it is all of them.

    A NaN is an absent row, so it is no gap where it pads a coarser series or marks a holiday.
    At irregular times, a lag is one of the `rows` that the column came with.
    """
    present = ~np.isnan(values)
    if clock.stamps is None or present.all():
        return None
    if present.sum() >= _LEAST_ROWS and (own := clock.only(present)).unit != ROW:
        closes_gaps = len(own.run_starts()) < len(clock.take(present).run_starts())
        return (present, own) if closes_gaps else None
    if rows is None or rows.min() >= 0 or clock.panel:
        return None
    return rows >= 0, clock.only(rows >= 0)


def check_stamped_alike(clock: Clock, present: Mapping[str, Bools]) -> None:
    """Refuses series that would lose rows only because they stamp the same periods differently."""
    if panel := clock.panel:
        clock, periods = panel.periods, np.arange(len(panel.periods.ticks))
        present = {name: np.isin(periods, panel.period[has]) for name, has in present.items()}
    sparsest = min(present, key=lambda name: int(present[name].sum()))
    stamps, ticks, rows = clock.stamps, clock.ticks, np.flatnonzero(present[sparsest])
    for name, has in present.items():
        lost = rows[~has[rows]]
        if stamps is None or len(rows) < _LEAST_ROWS or len(lost) < 2:
            continue
        others = np.flatnonzero(has)
        after = np.clip(np.searchsorted(others, lost), 1, len(others) - 1)
        sides = others[[after - 1, after]]
        nearest = np.choose(np.abs(ticks[sides] - ticks[lost]).argmin(axis=0), sides)
        step, coarse = (np.quantile(np.diff(ticks[one]), _FEW) for one in (others, rows))
        distance = np.abs(ticks[nearest] - ticks[lost])
        near = distance < (coarse if len(lost) == len(rows) else 0.75 * min(step, coarse))
        if stamps.dated and coarse > 4 * step:
            # Such as the end of a month on a Sunday, beside business days.
            weekday = stamps.labels.astype("datetime64[D]").astype(np.int64) % 7
            near |= (distance < coarse / 2) & ~np.isin(weekday[lost], weekday[others])
        if near.sum() > max(2, min(_FEW * len(rows), len(lost) / 4)):
            one, other = (show(stamps.instants[row[near][0]]) for row in (lost, nearest))
            raise UntestableError(
                f"{sparsest!r} has the stamp {one} where {name!r} has {other}"
                f"{' (in UTC; check their time zones)' * stamps.zoned}, so {near.sum()} rows "
                "would be lost; stamp them alike, as with to_period('M'), resample() or round()"
            )


def check_units_stamped_alike(clock: Clock, panel: Panel) -> None:
    """Refuses a unit that steps over other units' times, always or even in its shortest steps."""
    rows = np.flatnonzero(np.diff(panel.unit) == 0) + 1
    unit, gaps = panel.unit[rows], clock.ticks[rows] - clock.ticks[rows - 1]
    shortest = np.full(len(panel.names), np.inf)
    np.minimum.at(shortest, unit, gaps)
    skips = panel.period[rows] - panel.period[rows - 1] > 1
    skips &= (gaps < 1.25 * shortest[unit]) | ~np.isin(unit, unit[~skips])
    for row in rows[skips & (np.bincount(unit, skips)[unit] >= _ENOUGH_STEPS)][:1]:
        other = np.argmax(panel.period == panel.period[row] - 1)
        names, labels = panel.names[panel.unit[[row, other]]], clock.labels[[row, other]]
        raise ValueError(
            f"the unit {names[0]} has the stamp {show(labels[0])} where {names[1]} has "
            f"{show(labels[1])}; stamp all units alike and at one frequency, as with "
            "to_period('M'), or pass the number of each visit as time="
        )
