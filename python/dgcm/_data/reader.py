"""From the arguments of a call to variables on one dataset."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from dgcm import _core
from dgcm._data.alignment import align
from dgcm._data.columns import placed
from dgcm._data.dataset import Dataset
from dgcm._data.fields import Field
from dgcm._data.frames import Source, has_index, is_plain_index, one_table
from dgcm._data.frequencies import own_calendar
from dgcm._data.keys import Keys, columns_named, describe_columns, read_keys
from dgcm._data.lags import Shifted
from dgcm._data.names import with_distinct_names
from dgcm._data.sample import Hypothesis, Variable
from dgcm._data.times import holds_times


class Reader:
    """Collects the columns that a call mentions, and then aligns them."""

    def __init__(self, data: Any = None, time: Any = None, entity: Any = None) -> None:
        data, tables = one_table(data)
        if tables is not None and entity is not None:
            raise ValueError("each table in data is a unit already, so entity= has no use")
        self._time, self._entity = time, entity if tables is None else tables
        self._data = None if data is None else Source(data, "data", entity)
        # Each holder is kept, so that its id stays its own.
        self._sources = {id(data): (data, self._data)} if self._data else {}
        self._numbers: dict[tuple[Source, Field], int] = {}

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
        keys = self._keys_of_data.fields
        kept = [c for i, c in enumerate(data.columns) if not (c in keys or holds_times(c, i == 0))]
        if len(kept) < least:
            raise ValueError(f"data needs at least {least} series; {describe_columns(data)}")
        return self._variables(data, kept)

    def dataset(self) -> Dataset:
        sources = [source for _, source in self._sources.values()]
        _core.check_size(max(source.rows for source in sources), (1, 1, 0), 1)
        keys = self._keys_of_data if self._data else None
        if not (keys and (keys.source.indexed or keys.fields)):
            # A series of times is itself aligned by its index, and sets the order.
            timed = [Source(self._time, "time")] if has_index(self._time) else []
            leader = max([*timed, *sources], key=_claim_to_lead)
            keys = read_keys(leader, self._time, self._entity)
        clock, placements = align(keys, sources)
        columns, calendars = {}, {}
        for (source, field), number in self._numbers.items():
            columns[number] = placed(field.column(), placements[source])
            if own := own_calendar(clock, placements[source], columns[number].values):
                calendars[number] = own
        rows = max(len(clock.ticks), keys.source.rows)
        return Dataset(with_distinct_names(columns), clock, rows, calendars)

    @cached_property
    def _keys_of_data(self) -> Keys:
        return read_keys(self._named_data("data"), self._time, self._entity)

    def _read(self, spec: Any, role: str) -> list[Variable]:
        if isinstance(spec, Shifted):
            inner = self._read(spec.series, role)
            return [Variable(v.column, v.lag + lag) for v in inner for lag in spec.lags]
        if self._names_a_column(spec):
            return self._variables(data := self._named_data(spec), columns_named(data, spec))
        if self._data is not None and is_plain_index(spec) and len(spec) != self._data.rows:
            spec = list(spec)
        if isinstance(spec, list | tuple) and (not spec or self._is_member(spec[0])):
            roles = [role] if len(spec) == 1 else [f"{role}{i}" for i in range(len(spec))]
            return [
                v for item, name in zip(spec, roles, strict=True) for v in self._read(item, name)
            ]
        if id(spec) not in self._sources:
            source = Source(spec, role, self._entity)
            if source.width > max(source.rows, _core.MAX_COLUMNS):
                raise ValueError(
                    f"{role} has {source.width} columns, past the limit of "
                    f"{_core.MAX_COLUMNS}, and {source.rows} rows; times go down the rows"
                )
            self._sources[id(spec)] = spec, source
        source = self._sources[id(spec)][1]
        return self._variables(source, source.columns)

    def _is_member(self, item: Any) -> bool:
        """Whether a list that starts with `item` lists series, rather than values or rows."""
        if isinstance(item, str):
            return self._data is not None
        is_series = hasattr(item, "__len__") and not isinstance(item, list | tuple)
        return is_series or isinstance(item, Shifted) or self._names_a_column(item)

    def _names_a_column(self, spec: Any) -> bool:
        if isinstance(spec, tuple):
            plain = all(isinstance(level, str | int) for level in spec)
            return plain and self._data is not None and spec in self._data.by_key
        return isinstance(spec, str) or (
            self._data is not None and isinstance(spec, int | np.integer)
        )

    def _named_data(self, name: Hashable) -> Source:
        if self._data is None:
            raise TypeError(f"{name!r} names a column, so pass the frame as data=")
        return self._data

    def _variables(self, source: Source, fields: list[Field]) -> list[Variable]:
        return [Variable(self._numbers.setdefault((source, f), len(self._numbers))) for f in fields]


def _claim_to_lead(source: Source) -> tuple[int, ...]:
    """The longest panel; else what has times; else row numbers that are still in order."""
    if len(source.levels) > 1:
        return len(source.levels), source.rows
    rises, dated = source.has_rising_index(), any(one.holds_dates for one in source.levels)
    timed = source.role == "time" or dated or (rises and not source.has_default_index())
    return len(source.levels), timed, rises
