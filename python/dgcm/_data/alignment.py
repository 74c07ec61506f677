"""Which row of each source belongs to which time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dgcm._aliases import Ints
from dgcm._data.clock import Clock
from dgcm._data.frames import Source, to_stamps
from dgcm._data.stamps import Stamps, show


def align(sources: Sequence[Source], time: Stamps | None) -> tuple[Clock, list[Ints | None]]:
    """The common clock, and each source's row at each of its times (-1 for none).

    None stands for rows that are already in place. `time` follows the first source's rows.
    """
    indexed = [source for source in sources if source.indexed]
    differing = [source for source in indexed if not source.has_index_of(indexed[0])]
    if not differing or all(source.has_default_index() for source in indexed):
        return _by_position(sources, time or (indexed[0].index_stamps() if indexed else None))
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
    return _by_label(sources, leader, time or leader.index_stamps())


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
    return Clock.of_stamps(time if order is None else time.take(order)), [order] * len(sources)


def _time_order(time: Stamps) -> Ints | None:
    """The rows that have a time, in order; None if that is all of them as they stand."""
    instants, missing = time.instants, time.missing()
    if not missing.any() and (instants[1:] > instants[:-1]).all():
        return None
    present = np.flatnonzero(~missing)
    order = present[np.argsort(instants[present], kind="stable")]
    repeated = order[1:][instants[order[1:]] == instants[order[:-1]]]
    if len(repeated):
        raise ValueError(
            f"{time.name} holds the duplicate time stamp {show(time.labels[repeated[0]])}; each "
            "time needs one row (local times repeat when clocks go back, unless they have a zone)"
        )
    return order


def _join_key(source: Source) -> Stamps | None:
    if source.has_default_index():
        return to_stamps(np.arange(source.rows), f"the index of {source.role}")
    return source.index_stamps()


def _by_stamp(stamps: Sequence[Stamps]) -> tuple[Clock, list[Ints | None]]:
    """An outer join on the times."""
    for other in stamps:
        if (other.dated, other.zoned) != (stamps[0].dated, stamps[0].zoned):
            differ = "a time zone" if other.dated == stamps[0].dated else "dates"
            raise ValueError(f"only one of {stamps[0].name} and {other.name} has {differ}")
    orders = [_time_order(one) for one in stamps]
    rows = [
        np.arange(len(s.instants)) if o is None else o for s, o in zip(stamps, orders, strict=True)
    ]
    ordered = [one.take(order) for one, order in zip(stamps, rows, strict=True)]
    instants, first = np.unique(np.concatenate([o.instants for o in ordered]), return_index=True)
    labels = np.concatenate([one.labels for one in ordered])[first]
    placements: list[Ints | None] = []
    for one, order in zip(ordered, rows, strict=True):
        placement = np.full(len(instants), -1)
        placement[np.searchsorted(instants, one.instants)] = order
        placements.append(placement)
    return Clock.of_stamps(Stamps("time", instants, labels)), placements


def _by_label(
    sources: Sequence[Source], leader: Source, time: Stamps | None
) -> tuple[Clock, list[Ints | None]]:
    """A left join on `leader`, whose order is the only one known."""
    clock, (order,) = _by_position([leader], time)
    return clock, [source.rows_matching(leader, order) for source in sources]
