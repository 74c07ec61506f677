"""Series that share a table, but not their frequency or their way of stamping it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from dgcm._aliases import Bools, Floats, Ints
from dgcm._data.clock import ROW, Clock
from dgcm._data.stamps import show
from dgcm._errors import UntestableError

_LEAST_ROWS = 10
# A few stamps of a series may be strays.
_FEW = 0.02


def own_calendar(clock: Clock, rows: Ints | None, values: Floats) -> tuple[Bools, Clock] | None:
    """The times of `clock` that a column counts its lags in, unless it is all of them.

    Those are the `rows` that it came with, less any NaN that only pads a coarser series.
    """
    present = ~np.isnan(values)
    if clock.stamps is None or present.all():
        return None
    listed = np.ones_like(present) if rows is None else rows >= 0
    whole = clock if listed.all() else Clock.of_stamps(clock.stamps.take(listed))
    if _LEAST_ROWS <= present.sum() < 0.9 * listed.sum():
        own = Clock.of_stamps(clock.stamps.take(present))
        if own.unit not in (ROW, whole.unit):
            return present, own
    return None if whole is clock else (listed, whole)


def check_stamped_alike(clock: Clock, present: Mapping[str, Bools]) -> None:
    """Refuses series that would lose rows only because they stamp the same periods differently."""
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
