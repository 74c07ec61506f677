"""Arrays, series and frames of any library, as fields of one length."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.fields import Field, is_a, stamps_of
from dgcm._data.stamps import Stamps, are_years


class Source:
    """The `columns` of one argument, and the `levels` of its pandas index, if it is `indexed`.

    Unnamed columns are called after `role`: "z" if there is one, else "z0", "z1", ... An xarray
    object is stacked over the dimensions that `entity` names; not all `variables` may fit those.
    """

    def __init__(self, holder: Any, role: str, entity: object = None) -> None:
        self.variables = list(holder) if is_a(holder, "xarray", "Dataset") else []
        holder = _from_xarray(holder, entity)
        self.role, self.indexed = role, has_index(holder)
        self._index: Any = holder.index if self.indexed else None
        self._of_index = is_a(holder, "pandas", "Index")
        self._keys, self._parts = _parts(holder, role)
        self.width = len(self._parts)
        self.rows = len(self._parts[0]) if self.width else len(holder)
        if self._keys and any(len(part) != self.rows for part in self._parts):
            raise ValueError(f"the columns of {role} differ in length")

    @cached_property
    def columns(self) -> list[Field]:
        keys = range(self.width) if self._keys is None else self._keys
        return [
            Field(key, self._name(key, i), self._parts[i], self._of_index)
            for i, key in enumerate(keys)
        ]

    @cached_property
    def by_key(self) -> dict[Hashable, list[Field]]:
        found: dict[Hashable, list[Field]] = {}
        for column in self.columns:
            found.setdefault(column.key, []).append(column)
        return found

    def _name(self, key: Hashable, position: int) -> str:
        if isinstance(key, tuple):
            return " ".join(str(level) for level in key if level != "")
        if self._keys is not None and key not in (None, ""):
            return str(key)
        if self.role == "data":
            return str(position)
        return self.role if self.width == 1 or self._of_index else f"{self.role}{position}"

    @cached_property
    def levels(self) -> list[Field]:
        return Source(self._index, "").columns if self.indexed else []

    def has_default_index(self) -> bool:
        return self.indexed and self._index.equals(sys.modules["pandas"].RangeIndex(self.rows))

    def has_rising_index(self) -> bool:
        return self.indexed and self._index.is_monotonic_increasing

    def differs_from(self, other: Source) -> bool:
        """Whether both have an index, and their rows do not pair by position."""
        if not (self.indexed and other.indexed) or self._index.equals(other._index):
            return False
        return not (self.has_default_index() and other.has_default_index())

    def rows_matching(self, leader: Source) -> Ints:
        """The row that has the label of each of the leader's rows; -1 for none."""
        index, labels = self._index, leader._index
        if not index.is_unique:
            label = index[index.duplicated()][0]
            raise ValueError(f"the index of {self.role} holds the duplicate label {label!r}")
        if labels.nlevels > 1 and None not in index.names and {*index.names} <= {*labels.names}:
            # A series over times alone, or units alone, applies to every row that has them.
            labels = labels.to_frame(index=False).set_index(list(index.names)).index
        elif labels.nlevels > index.nlevels:
            shared = [i for i, level in enumerate(labels.levels) if level.isin(index).any()]
            if len(shared) > 1:
                raise ValueError(
                    f"the index of {self.role} could be either level of {leader.role}; name it "
                    "after one of them, with rename_axis()"
                )
            labels = labels.get_level_values(max(shared, default=0))
        rows = np.asarray(index.get_indexer(labels)) if index.nlevels == labels.nlevels else None
        if rows is None or (len(index) and len(rows) and (rows < 0).all()):
            raise ValueError(
                f"the indexes of {self.role} and {leader.role} have no label in common: they "
                f"start with {index[0]!r} and {labels[0]!r}"
            )
        return rows


def has_index(holder: object) -> bool:
    return is_a(holder, "pandas", "Series", "DataFrame")


def is_plain_index(holder: object) -> bool:
    """Whether this is an index of mere labels, such as ``frame.columns``."""
    return type(holder) is getattr(sys.modules.get("pandas"), "Index", None)


def to_stamps(times: Any, name: str) -> Stamps:
    return stamps_of(Source(times, name).columns, name)


def joined(labels: Sequence[Any]) -> Any:
    """Arrays, or pandas indexes, end to end; None if they are of different kinds."""
    first, *others = labels
    if any(type(one) is not type(first) or one.dtype.kind != first.dtype.kind for one in others):
        return None
    if isinstance(first, np.ndarray):
        return np.concatenate(labels)
    zoned = getattr(first, "tz", None)
    return first.append([one.tz_convert(zoned) for one in others] if zoned else others)


def without_dates(holder: Any) -> tuple[Any, Any]:
    """A frame with zeros in place of its columns of dates, and the first of those, or None."""
    if not hasattr(holder, "columns"):
        return holder, None
    dated = {i: one for i, one in enumerate(Source(holder, "X").columns) if one.holds_dates}
    if not dated:
        return holder, None
    if has_index(holder):
        holder = holder.copy()
        for position in dated:
            holder.isetitem(position, 0.0)
    else:
        import narwhals

        zeros = {str(one.key): narwhals.lit(0.0) for one in dated.values()}
        holder = _wrapped(holder).with_columns(**zeros).to_native()
    return holder, dated[min(dated)].part


def column_names(holder: Any, one_row: bool) -> tuple[str, ...] | None:
    """The names that a frame gives its columns. One row of a frame has them as its index."""
    row_names = holder.index if has_index(holder) else None
    names = row_names if one_row else getattr(holder, "columns", None)
    return None if names is None else tuple(map(str, names))


def one_table(data: Any) -> tuple[Any, Array | None]:
    """A list or dict of tables end to end, and each row's table; anything else as it is."""
    named = dict(enumerate(data)) if isinstance(data, list | tuple) else data
    tables = [_from_xarray(table) for table in named.values()] if isinstance(named, dict) else []
    if not tables or not all(len(getattr(table, "shape", ())) == 2 for table in tables):
        return data, None
    shapes = {(type(t), frozenset(c.key for c in Source(t, "data").columns)) for t in tables}
    if len(shapes) > 1:
        raise ValueError("the tables in data must be of one kind, and have the same columns")
    units = np.repeat(np.fromiter(named, dtype=object), [table.shape[0] for table in tables])
    if isinstance(tables[0], np.ndarray):
        return np.ma.concatenate(tables), units
    if has_index(tables[0]):
        # Row numbers that were cut or sorted by hand are no times.
        numbered = all(t.index.name is None and t.index.dtype.kind == "i" for t in tables)
        numbered = numbered and not all(are_years(np.asarray(t.index)) for t in tables)
        return sys.modules["pandas"].concat(tables, ignore_index=numbered), units

    import narwhals

    frames = [_wrapped(table) for table in tables]
    return narwhals.concat([frame.select(frames[0].columns) for frame in frames]).to_native(), units


def _from_xarray(holder: Any, entity: object = None) -> Any:
    """An xarray object as pandas, with its dates down the rows; anything else as it is."""
    if not is_a(holder, "xarray", "Dataset", "DataArray"):
        return holder
    names = entity if isinstance(entity, list | tuple) else [entity]
    units = [name for name in names if isinstance(name, str) and name in holder.dims]
    dated = [dim for dim in holder.dims if dim == "time" or holder[dim].dtype.kind == "M"]
    if is_a(holder, "xarray", "Dataset"):
        # A dimension that only some variables have, as bounds do, would repeat the others' rows.
        uses = {dim: sum(dim in one.dims for one in holder.values()) for dim in holder.dims}
        rare = {dim for dim in uses if uses[dim] < max(uses.values())} - {*units, *dated}
        return holder.drop_dims(rare).reset_coords(drop=True).to_dataframe()
    if units:
        return holder.to_series()
    return holder.transpose(*dated, ...).to_pandas() if holder.ndim <= 2 else holder


def _parts(holder: Any, role: str) -> tuple[Sequence[Hashable] | None, Any]:
    """The names of the columns, if they have any, and the columns."""
    pandas: Any = sys.modules.get("pandas")
    if isinstance(holder, np.ndarray) and holder.dtype.names:
        holder = {name: holder[name] for name in holder.dtype.names}
    elif is_a(holder, "pandas", "Index"):
        levels = map(holder.get_level_values, range(holder.nlevels))
        return list(holder.names), [pandas.Series(level) for level in levels]
    elif is_a(holder, "pandas.api.extensions", "ExtensionArray"):
        holder = pandas.Series(holder)
    if has_index(holder):
        items = [(holder.name, holder)] if holder.ndim == 1 else list(holder.items())
        return [key for key, _ in items], [part for _, part in items]
    if isinstance(holder, Mapping):
        if any(map(has_index, holder.values())):
            raise TypeError("join a dict of pandas series first, with pandas.DataFrame(...)")
        return list(holder), [np.asanyarray(part) for part in holder.values()]
    if (frame := _wrapped(holder)) is not holder:
        return frame.columns, [series.to_native() for series in frame.iter_columns()]
    try:
        array = holder if np.ma.isMaskedArray(holder) else np.asarray(holder)
    except ValueError as error:
        raise ValueError(f"the rows of {role} differ in length") from error
    if array.ndim == 0:
        raise TypeError(f"{role} must be an array, a series or a frame, got {holder!r}")
    if array.ndim > 2:
        raise ValueError(f"{role} has {array.ndim} dimensions; pass rows by columns, or entity=")
    return None, np.atleast_2d(array.T)


def _wrapped(holder: Any) -> Any:
    """A series or frame of polars or Arrow as a narwhals frame; anything else as it is."""
    if isinstance(holder, np.ndarray | list | tuple | range):
        return holder

    import narwhals

    if is_a(holder, "pyarrow", "Array"):
        holder = sys.modules["pyarrow"].chunked_array([holder])
    elif is_a(holder, "pyarrow", "RecordBatch"):
        holder = sys.modules["pyarrow"].table(holder)
    wrapped = narwhals.from_native(holder, allow_series=True, pass_through=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        raise TypeError("lazy frames hold no rows yet; call collect() first")
    return wrapped.to_frame() if isinstance(wrapped, narwhals.Series) else wrapped
