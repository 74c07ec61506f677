"""Which row of each source belongs to which unit and time."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dgcm._aliases import Ints
from dgcm._data.clock import Clock, gaps_between
from dgcm._data.frames import Source, joined, to_stamps
from dgcm._data.frequencies import check_stamped_alike, check_units_stamped_alike
from dgcm._data.keys import Keys
from dgcm._data.names import check_spelt_alike
from dgcm._data.stamps import Stamps, show
from dgcm._data.times import index_times, is_time

_MOST_STRAYS = 3
_ROWS_PER_STRAY = 20
_TRAITS = {"dated": "dates", "zoned": "a time zone", "year_days": "that calendar"}


def align(keys: Keys, sources: Sequence[Source]) -> tuple[Clock, dict[Source, Ints | None]]:
    """The common clock, and each source's row at each of its times: -1 for none, and None if all
    are in place. Sources with times of their own are joined on those, and the rest follow the
    source of the `keys`, by label or by position."""
    leader, (clock, order) = keys.source, _in_order(keys)
    apart = {one: own for one in sources if (own := _own_times(one, keys))}
    if apart and keys.time and (periods := clock.distinct().stamps):
        parts = {leader: periods} | {one: own.take(_periods(own)) for one, own in apart.items()}
        joint = _union(list(parts.values()))
        if clock.panel:
            present = {s.role: np.isin(joint.instants, own.instants) for s, own in parts.items()}
            check_stamped_alike(Clock.of_stamps(joint), present)
        else:
            clock, order = Clock.of_stamps(joint), _positions(keys.time, joint)
    placements: dict[Source, Ints | None] = {
        one: _positions(own, clock.stamps) for one, own in apart.items() if clock.stamps
    }

    led = [leader, *(one for one in sources if one not in apart)]
    indexed = [s for s in led + [*apart] * (leader.indexed and not clock.panel) if s.indexed]
    differing = [one for one in indexed if one.differs_from(indexed[0])]
    for source in led:
        if differing and not source.indexed:
            raise ValueError(
                f"{indexed[0].role} and {differing[0].role} have different indexes, so the rows "
                f"of {source.role}, which has none, cannot be placed; make it a pandas object too"
            )
        if source in differing:
            rows = source.rows_matching(leader)
            placements[source] = rows if order is None else np.append(rows, -1)[order]
        elif source.rows == leader.rows:
            placements[source] = order
        else:
            raise ValueError(
                f"{source.role} has {source.rows} rows but {leader.role} has {leader.rows}; "
                "they must have the same length, with one row for each time"
            )
    return clock, placements


def _in_order(keys: Keys) -> tuple[Clock, Ints | None]:
    """The rows that have a time, by unit and time; and their clock."""
    time, units = keys.time, keys.units
    if units is None:
        if time is None:
            return Clock.of_rows(keys.source.rows), None
        order = _periods(time)
        in_place = np.array_equal(order, np.arange(keys.source.rows))
        return Clock.of_stamps(time.take(order)), None if in_place else order
    if time is None:
        order, period = np.argsort(units, kind="stable"), np.empty_like(units)
        period[order] = np.arange(len(units)) - np.searchsorted(units[order], units[order])
        clock = Clock.of_rows(int(period.max(initial=0)) + 1)
    else:
        periods = time.take(_periods(time, repeat=True))
        clock, period = Clock.of_stamps(periods), _positions(periods, time)
    order = np.lexsort((period, units))
    order = order[period[order] >= 0]
    for row in order[1:][(np.diff(period[order]) == 0) & (np.diff(units[order]) == 0)]:
        raise ValueError(
            f"the unit {keys.names[units[row]]} has the time {show(clock.labels[period[row]])} "
            "twice; each unit needs one row for each time. If several columns or levels make a "
            "unit, name them all, as in entity=['model', 'member']"
        )
    clock = Clock.of_panel(clock, period[order], units[order], keys.names)
    if clock.panel:
        check_spelt_alike(clock.panel)
        check_units_stamped_alike(clock, clock.panel)
    return clock, order


def _periods(time: Stamps, repeat: bool = False) -> Ints:
    """The first row of each time, in order."""
    rows = np.flatnonzero(~time.missing())
    instants, first, counts = np.unique(time.instants[rows], return_index=True, return_counts=True)
    first = rows[first]
    for row in first[(counts > 1) & (not repeat)]:
        raise ValueError(
            f"{time.name} holds the duplicate time stamp {show(time.labels[row])}; each time "
            "needs one row. For several units pass entity=, and for other times time= (local "
            "times repeat when clocks go back, unless they have a zone)"
        )
    # A stamp further off than all the others span, such as 1970 for a zero, is as good as none.
    gaps, ends = gaps_between(instants), min(_MOST_STRAYS, len(rows) // _ROWS_PER_STRAY)
    ends = min(ends, len(gaps) // 4)
    far = np.flatnonzero(gaps > gaps[ends : len(gaps) - ends].sum()) + 1
    before = np.cumsum(counts)[far - 1]
    far = far[np.minimum(before, len(rows) - before) <= ends]
    start, stop = max(far[far <= ends], default=0), min(far[far > ends], default=len(first))
    for row in (*first[:start], *first[stop:]):
        message = f"{time.name} holds {show(time.labels[row])} at row {row}, far from its other "
        warnings.warn(message + "times; that row is dropped", stacklevel=2)
    return first[start:stop]


def _own_times(source: Source, keys: Keys) -> Stamps | None:
    """Those of its index, if the leader's index is no guide to its rows."""
    leader, time, index = keys.source, keys.time, source.levels
    if time is None or len(index) != 1 or (leader.indexed and not source.differs_from(leader)):
        return None
    if keys.units is None and keys.fields == leader.levels:
        numbers = to_stamps(np.arange(source.rows), f"the index of {source.role}")
        return numbers if source.has_default_index() else index_times(index, source.role)
    if not is_time(index[0]) or (len(leader.levels) == 1 and is_time(leader.levels[0])):
        return None
    own = index_times(index, source.role)
    return own if own and own.dated == time.dated else None


def _union(stamps: Sequence[Stamps]) -> Stamps:
    first, *others = stamps
    for other in others:
        for trait, words in _TRAITS.items():
            if getattr(first, trait) != getattr(other, trait):
                raise ValueError(f"only one of {first.name} and {other.name} has {words}")
    instants, rows = np.unique(np.concatenate([s.instants for s in stamps]), return_index=True)
    labels = np.concatenate([one.labels for one in stamps])[rows]
    own = joined([one.given for one in stamps])
    return replace(first, instants=instants, labels=labels, own=None if own is None else own[rows])


def _positions(among: Stamps, wanted: Stamps) -> Ints:
    """The row of `among` that has each wanted time; -1 for none."""
    order = np.argsort(among.instants, kind="stable")
    first = np.searchsorted(among.instants[order], wanted.instants)
    found = np.searchsorted(among.instants[order], wanted.instants, "right") > first
    return np.where(found & ~wanted.missing(), np.append(order, -1)[first], -1)
