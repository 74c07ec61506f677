"""Which row of each source belongs to which time."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np

from dgcm._aliases import Ints
from dgcm._data.clock import Clock, gaps_between
from dgcm._data.frames import Source, joined_labels, to_stamps
from dgcm._data.stamps import Stamps, show
from dgcm._data.times import times_of_index

_MOST_STRAYS = 3
_ROWS_PER_STRAY = 20


def align(sources: Sequence[Source], time: Stamps | None) -> tuple[Clock, list[Ints | None]]:
    """The common clock, and each source's row at each of its times (-1 for none).

    None stands for rows that are already in place. `time` follows the first source's rows.
    """
    indexed = [source for source in sources if source.indexed]
    differing = [source for source in indexed if not source.has_index_of(indexed[0])]
    if not differing or all(source.has_default_index() for source in indexed):
        return _by_position(sources, time or (times_of_index(indexed[0]) if indexed else None))
    for source in sources:
        if not source.indexed:
            raise ValueError(
                f"{indexed[0].role} and {differing[0].role} have different indexes, so the rows "
                f"of {source.role}, which has none, cannot be placed; make it a pandas object too"
            )
    stamps = [] if time else [_join_key(source) for source in sources]
    if stamps and all(stamps):
        return _by_stamp([one for one in stamps if one])
    leader = next((s for s, key in zip(sources, stamps, strict=False) if key), sources[0])
    return _by_label(sources, leader, time or times_of_index(leader))


def _by_position(sources: Sequence[Source], time: Stamps | None) -> tuple[Clock, list[Ints | None]]:
    first = sources[0]
    lengths = [(source.role, source.rows) for source in sources]
    for role, rows in lengths + ([("time", len(time.instants))] if time else []):
        if rows != first.rows:
            raise ValueError(
                f"{role} has {rows} rows but {first.role} has {first.rows}; "
                "they must have the same length, with one row for each time"
            )
    if time is None:
        return Clock.of_rows(first.rows), [None] * len(sources)
    order = _time_order(time)
    if np.array_equal(order, np.arange(first.rows)):
        return Clock.of_stamps(time), [None] * len(sources)
    return Clock.of_stamps(time.take(order)), [order] * len(sources)


def _time_order(time: Stamps) -> Ints:
    """The rows that have a time, in order."""
    present = np.flatnonzero(~time.missing())
    order = present[np.argsort(time.instants[present], kind="stable")]
    gaps = gaps_between(time.instants[order])
    if (gaps == 0).any():
        raise ValueError(
            f"{time.name} holds the duplicate time stamp {show(time.labels[order[gaps.argmin()]])}"
            "; each time needs one row. For several units pass entity=, and for other times time= "
            "(local times repeat when clocks go back, unless they have a zone)"
        )
    # A stamp further off than all the others span, such as 1970 for a zero, is as good as none.
    ends = min(_MOST_STRAYS, len(order) // _ROWS_PER_STRAY)
    far = np.flatnonzero(gaps > gaps[ends : len(gaps) - ends].sum()) + 1
    start, stop = max(far[far <= ends], default=0), min(far[far > ends], default=len(order))
    for row in (*order[:start], *order[stop:]):
        message = f"{time.name} holds {show(time.labels[row])} at row {row}, far from its other "
        warnings.warn(message + "times; that row is dropped", stacklevel=2)
    return order[start:stop]


def _join_key(source: Source) -> Stamps | None:
    if source.has_default_index():
        return to_stamps(np.arange(source.rows), f"the index of {source.role}")
    return times_of_index(source)


def _by_stamp(stamps: Sequence[Stamps]) -> tuple[Clock, list[Ints | None]]:
    """An outer join on the times."""
    for other in stamps:
        if (other.dated, other.zoned) != (stamps[0].dated, stamps[0].zoned):
            differ = "a time zone" if other.dated == stamps[0].dated else "dates"
            raise ValueError(f"only one of {stamps[0].name} and {other.name} has {differ}")
    rows = [_time_order(one) for one in stamps]
    ordered = [one.take(order) for one, order in zip(stamps, rows, strict=True)]
    instants, first = np.unique(np.concatenate([o.instants for o in ordered]), return_index=True)
    labels = np.concatenate([one.labels for one in ordered])[first]
    own = None if (joined := joined_labels(ordered)) is None else joined[first]
    placements: list[Ints | None] = []
    for one, order in zip(ordered, rows, strict=True):
        placement = np.full(len(instants), -1)
        placement[np.searchsorted(instants, one.instants)] = order
        placements.append(placement)
    return Clock.of_stamps(Stamps("time", instants, labels, stamps[0].zoned, own)), placements


def _by_label(
    sources: Sequence[Source], leader: Source, time: Stamps | None
) -> tuple[Clock, list[Ints | None]]:
    """A left join on `leader`, whose order is the only one known."""
    clock, (order,) = _by_position([leader], time)
    return clock, [source.rows_matching(leader, order) for source in sources]
