"""From the arguments of a call to variables on one dataset."""

from __future__ import annotations

import difflib
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from dgcm import _core
from dgcm._aliases import Ints
from dgcm._data.alignment import align
from dgcm._data.columns import placed
from dgcm._data.dataset import Dataset
from dgcm._data.frames import Source, has_index, in_long_form, is_plain_index, one_table, to_stamps
from dgcm._data.frequencies import own_calendar
from dgcm._data.lags import Shifted
from dgcm._data.names import with_distinct_names
from dgcm._data.panels import Units, read_units, rows_by_time, split_index, stack, times_of_units
from dgcm._data.sample import Hypothesis, Variable
from dgcm._data.stamps import Stamps
from dgcm._data.times import holds_times, times_of_table


class _Panel(NamedTuple):
    """The units and times of the rows of `source`, and its `columns` that hold them."""

    source: Source
    units: Units
    time: Stamps | None
    columns: list[int]


class Reader:
    """Collects the columns that a call mentions, and then aligns them."""

    def __init__(self, data: Any = None, time: Any = None, entity: Any = None) -> None:
        data, tables = one_table(data)
        if tables is not None and entity is not None:
            raise ValueError("each table in data is a unit already, so entity= has no use")
        self._entity: Any = entity if tables is None else tables
        self._data = None if data is None else Source(in_long_form(data, entity), "data")
        index = self._data and self._data.index_named(time)
        self._time = time if index is None else index
        # Each holder is kept, so that its id stays its own.
        self._sources: dict[int, tuple[Any, Source]] = {}
        self._numbers: dict[tuple[Source, int], int] = {}
        self._positions: dict[Hashable, list[int]] = {}
        if self._data is not None:
            self._sources[id(data)] = data, self._data
            for position, key in enumerate(self._data.keys):
                self._positions.setdefault(key, []).append(position)

    def variables(self, spec: Any, role: str, required: bool = True) -> list[Variable]:
        """The variables that `spec` names or holds, without repeats."""
        variables = [] if spec is None else list(dict.fromkeys(self._read(spec, role)))
        if required and not variables:
            kind = TypeError if spec is None else ValueError
            raise kind(f"{role} has no columns; pass at least one series")
        return variables

    def hypothesis(self, x: Any, y: Any, z: Any = None) -> Hypothesis:
        sides = self.variables(x, "x"), self.variables(y, "y"), self.variables(z, "z", False)
        return Hypothesis(*map(tuple, sides))

    def every_column(self, least: int) -> list[Variable]:
        """The columns of the data, but for those that hold its times."""
        if (data := self._data) is None:
            raise TypeError("data must be a frame or a two-dimensional array, got None")
        panel = self._panel(data)
        named = [*self._time_columns(), *(panel.columns if panel else [])]
        kept = [p for p in range(len(data.keys)) if p not in named and not holds_times(data, p)]
        if len(kept) < least:
            raise ValueError(f"data needs at least {least} series; {self._describe_columns()}")
        return [self._variable(data, position) for position in kept]

    def dataset(self) -> Dataset:
        sources = [source for _, source in self._sources.values()]
        _core.check_size(max(source.rows for source in sources), (1, 1, 0), 1)
        if panel := self._panel(max(sources, key=lambda one: len(one.index_levels()))):
            # The source that holds the units sets the order.
            sources.sort(key=lambda source: source is not panel.source)
            clock, places = stack(panel.units, panel.time)
            others = [one for one in sources[1:] if one.indexed and panel.source.indexed]
            apart = [one for one in others if not one.has_index_of(panel.source)]
            timed = {one: rows for one in apart if (rows := rows_by_time(one, clock)) is not None}
            sources = [one for one in sources if one not in timed]
            placements = [*align(sources, places)[1], *timed.values()]
            sources += timed
        else:
            if has_index(self._time):
                # A series of times is itself aligned by its index, and sets the order.
                sources.insert(0, Source(self._time, "time"))
            clock, placements = align(sources, self._stamps())
        placement_of = dict(zip(sources, placements, strict=True))
        columns, calendars = {}, {}
        for (source, position), number in self._numbers.items():
            rows = placement_of[source]
            columns[number] = placed(source.column(position), rows)
            if not panel and (own := own_calendar(clock, rows, columns[number].values)):
                calendars[number] = own
        columns = with_distinct_names(columns)
        return Dataset(columns, clock, max(len(clock.ticks), sources[0].rows), calendars)

    def _read(self, spec: Any, role: str) -> list[Variable]:
        if isinstance(spec, Shifted):
            inner = self._read(spec.series, role)
            return [Variable(v.column, v.lag + lag) for v in inner for lag in spec.lags]
        if self._names_a_column(spec):
            return [self._variable(self._named_data(spec), p) for p in self._find(spec)]
        if self._data is not None and is_plain_index(spec) and len(spec) != self._data.rows:
            spec = list(spec)
        if isinstance(spec, list | tuple) and (not spec or self._is_member(spec[0])):
            roles = [role] if len(spec) == 1 else [f"{role}{i}" for i in range(len(spec))]
            return [
                v for item, name in zip(spec, roles, strict=True) for v in self._read(item, name)
            ]
        if id(spec) not in self._sources:
            source = Source(in_long_form(spec, self._entity), role)
            if len(source.keys) > max(source.rows, _core.MAX_COLUMNS):
                raise ValueError(
                    f"{role} has {len(source.keys)} columns, past the limit of "
                    f"{_core.MAX_COLUMNS}, and {source.rows} rows; times go down the rows"
                )
            self._sources[id(spec)] = spec, source
        source = self._sources[id(spec)][1]
        return [self._variable(source, position) for position in range(len(source.keys))]

    def _is_member(self, item: Any) -> bool:
        """Whether a list that starts with `item` lists series, rather than values or rows."""
        if isinstance(item, str):
            return self._data is not None
        is_series = hasattr(item, "__len__") and not isinstance(item, list | tuple)
        return is_series or isinstance(item, Shifted) or self._names_a_column(item)

    def _names_a_column(self, spec: Any) -> bool:
        if isinstance(spec, tuple):
            return all(isinstance(level, str | int) for level in spec) and spec in self._positions
        return isinstance(spec, str) or (
            self._data is not None and isinstance(spec, int | np.integer)
        )

    def _named_data(self, name: Hashable) -> Source:
        if self._data is None:
            raise TypeError(f"{name!r} names a column, so pass the frame as data=")
        return self._data

    def _find(self, name: Hashable) -> list[int]:
        data = self._named_data(name)
        found = self._positions.get(name, [])
        if len(found) > 1:
            raise ValueError(f"data has {len(found)} columns named {name!r}; rename them")
        # Under two-level names, the first level stands for all the columns below it.
        found = found or [
            p for p, k in enumerate(data.keys) if isinstance(k, tuple) and k[0] == name
        ]
        if not found:
            close = difflib.get_close_matches(str(name), map(str, data.keys), 1)
            hint = f"did you mean {close[0]!r}? " if close else ""
            raise ValueError(f"data has no column {name!r}; {hint}{self._describe_columns()}")
        return found

    def _describe_columns(self) -> str:
        keys = self._data.keys if self._data else []
        listed = ", ".join(repr(key)[:60] for key in keys[:12]) + ", ..." * (len(keys) > 12)
        misread = len(keys) <= 1 or any(";" in str(key) or "\t" in str(key) for key in keys)
        hint = " (was the file read with the wrong sep=, comment= or header=?)" * misread
        return f"its columns are {listed or 'none'}{hint}"

    def _variable(self, source: Source, position: int) -> Variable:
        return Variable(self._numbers.setdefault((source, position), len(self._numbers)))

    def _panel(self, source: Source) -> _Panel | None:
        """The units and times of the data, or else of `source`; None for a single series."""
        source, entity, columns = self._data or source, self._entity, self._columns_of_units()
        labels, time = split_index(source, None if columns else entity)
        if labels is None and not columns and self._names_a_column(entity):
            columns = self._find(entity)
        if columns:
            parts, time = [source.labels(column) for column in columns], None
            labels = np.fromiter(zip(*parts, strict=True), object) if parts[1:] else parts[0]
        elif labels is None and entity is not None:
            given = Source(entity, "entity")
            if (given.rows, len(given.keys)) != (source.rows, 1):
                raise ValueError(
                    f"entity must name a column, or hold a label for each of {source.rows} rows"
                )
            aligned = given.indexed and source.indexed and not given.has_index_of(source)
            labels = given.labels(0)[_matched(given, source) if aligned else ...]
        if labels is None:
            return None
        units, used = read_units(labels), list[int]()
        if self._time is not None:
            time = self._stamps(leader=source)
        elif time is None:
            time, used = times_of_units(source, units, skip=columns)
        return _Panel(source, units, time, columns + used)

    def _columns_of_units(self) -> list[int]:
        """The column that `entity` names, or those of a list such as ["country", "sector"]."""
        keys = self._entity if isinstance(self._entity, list) else [self._entity]
        named = all(self._names_a_column(key) and key in self._positions for key in keys)
        return [self._find(key)[0] for key in keys] if named and len(keys) < 5 else []

    def _time_columns(self) -> list[int]:
        """The column that `time` names, or those of a list such as ["year", "month"]."""
        time = self._time
        if self._names_a_column(time):
            return self._find(time)[:1]
        if isinstance(time, list) and time and isinstance(time[0], str):
            return [self._find(name)[0] for name in time] if time[0] in self._positions else []
        return []

    def _stamps(self, leader: Source | None = None) -> Stamps | None:
        """The times that were asked for; otherwise the data's own date column, if it has one."""
        if positions := self._time_columns():
            return self._named_data(self._time).stamps(*positions)
        if self._time is not None:
            stamps = to_stamps(self._time, "time")
            if leader and leader.indexed and has_index(self._time):
                own = Source(self._time, "time")
                return stamps if own.has_index_of(leader) else stamps.take(_matched(own, leader))
            return stamps
        return times_of_table(self._data) if self._data and self._data.has_names else None


def _matched(source: Source, leader: Source) -> Ints:
    rows = source.rows_matching(leader, None)
    if (rows < 0).any():
        raise ValueError(f"the index of {source.role} lacks row {rows.argmin()} of {leader.role}")
    return rows
