"""Arrays, series and frames behind one face. No other module knows pandas, polars or Arrow."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.columns import Column, read_column, unusable
from dgcm._data.stamps import (
    PARTS,
    Stamps,
    are_years,
    dates_of,
    looks_like_date,
    month_numbers,
    read_stamps,
)

if TYPE_CHECKING:
    import pandas

PandasFrame: TypeAlias = "pandas.DataFrame"

# Under these names, values are times in any order. A "time" or "birth_year" may be a measurement.
NAMES_OF_TIME = "year", "date", "datetime", "timestamp"


class Source:
    """Equally long columns, each converted only when it is asked for.

    Unnamed columns are called after `role`: "z" if there is one, else "z0", "z1", ...
    """

    def __init__(self, holder: Any, role: str) -> None:
        self.role, holder = role, _from_xarray(holder)
        self._index: Any = holder.index if has_index(holder) else None
        named = _named_parts(holder)
        self.has_names = named is not None
        if named is None:
            array = _checked_array(holder, role)
            self.rows, self._array = len(array), array
            self.keys: list[Hashable] = list(range(array.shape[1]))
        else:
            self.keys, self._parts = named
            self.rows = len(self._parts[0]) if self._parts else 0
            if any(len(part) != self.rows for part in self._parts):
                raise ValueError(f"the columns of {role} differ in length")

    def name(self, position: int) -> str:
        key = self.keys[position]
        if self.has_names and isinstance(key, tuple):
            return " ".join(str(level) for level in key if level != "")
        if self.has_names and key is not None and key != "":
            return str(key)
        if self.role == "data":
            return str(position)
        return self.role if len(self.keys) == 1 else f"{self.role}{position}"

    def _part(self, position: int) -> Any:
        return self._parts[position] if self.has_names else self._array[:, position]

    def column(self, position: int) -> Column:
        key, name = self.keys[position], self.name(position)
        if self.holds_dates(position):
            problem = "holds dates; pass it as time=, which every regression already includes"
            return unusable(key, name, self.rows, problem)
        return read_column(key, name, *_to_numpy(self._part(position)))

    def holds_dates(self, position: int) -> bool:
        part = self._part(position)
        if _is_numeric(part):
            return False
        if isinstance(part, np.ndarray):
            return part.dtype.kind == "M" or _mostly_dates(_without_na(part[:50]))
        return _mostly_dates(_to_numpy(_series(part).drop_nulls().head(50).to_native())[0])

    def values(self, position: int) -> Array:
        part = self._part(position)
        series = None if isinstance(part, np.ndarray) else _series(part)
        if series is not None and type(series.dtype).__name__ in ("Date", "Datetime"):
            # As integers, since a million date objects take seconds to make.
            return np.asarray(series.dt.timestamp("us").to_numpy())
        return _to_numpy(part)[0]

    def numbers(self, position: int) -> Array | None:
        values = self.values(position)
        return values if values.dtype.kind in "iuf" and not self.holds_dates(position) else None

    def stamps(self, *positions: int) -> Stamps:
        """From one column, or from several that hold the parts of a date."""
        name = f"the time column {', '.join(repr(self.name(p)) for p in positions)}"
        if len(positions) == 1:
            return to_stamps(self._part(positions[0]), name)
        return _stamps_of_parts(name, [(self.name(p), self.values(p)) for p in positions])

    @property
    def indexed(self) -> bool:
        return self._index is not None

    def has_default_index(self) -> bool:
        return bool(self._index.equals(sys.modules["pandas"].RangeIndex(self.rows)))

    def has_unique_index(self) -> bool:
        return bool(self._index.is_unique)

    def has_index_of(self, other: Source) -> bool:
        return bool(self._index.equals(other._index))

    def index_named(self, name: object) -> Any:
        """The level of the index, if `name` is its name and that of no column."""
        known = isinstance(name, str) and name not in self.keys
        return dict(self.index_levels()).get(name) if known else None

    def rows_matching(self, leader: Source, order: Ints | None) -> Ints:
        """The row that has the label of each of the leader's rows in `order`; -1 for none."""
        if not self._index.is_unique:
            label = self._index[self._index.duplicated()][0]
            raise ValueError(f"the index of {self.role} holds the duplicate label {label!r}")
        labels = leader._index if order is None else leader._index[order]
        if labels.nlevels > self._index.nlevels == 1:
            # A series over times alone, or units alone, applies to every row that has them.
            levels = [labels.get_level_values(i) for i in range(labels.nlevels)]
            named = [one for one in levels if one.name is not None and one.name == self._index.name]
            labels, *others = (
                named or [one for one in levels if one.isin(self._index).any()] or levels[:1]
            )
            if others:
                raise ValueError(
                    f"the index of {self.role} could be either level of {leader.role}; name it "
                    "after one of them, with rename_axis()"
                )
        return np.asarray(self._index.get_indexer(labels))

    def index_levels(self) -> list[tuple[Hashable, Any]]:
        """The name and the values of each level of the pandas index."""
        names = [] if self._index is None else self._index.names
        return [(name, self._index.get_level_values(i)) for i, name in enumerate(names)]

    def index_without(self, level: int) -> Any:
        return self._index.droplevel(level) if self._index.nlevels > 1 else None

    def labels(self, position: int) -> Array:
        """A column's values as they are, so that whole numbers stay whole."""
        series = None if isinstance(part := self._part(position), np.ndarray) else _series(part)
        whole = series is not None and series.dtype.is_integer() and not series.null_count()
        return np.asarray(series.to_numpy()) if series is not None and whole else _to_numpy(part)[0]

    @property
    def index_name(self) -> str:
        return "" if self._index is None or self._index.name is None else str(self._index.name)

    def index_numbers(self) -> Array | None:
        """The pandas index, if it holds durations, or numbers other than those of the rows."""
        numeric = self.indexed and self._index.dtype.kind in "iufm" and not self.has_default_index()
        return np.asarray(self._index) if numeric else None

    def index_dates(self) -> Stamps | None:
        """The pandas index, if it holds dates as such. Numbers are never taken for them."""
        index = self._index
        if index is None or index.dtype.kind in "iuf":
            return None
        named = self.index_name.strip().lower() in NAMES_OF_TIME
        timed = named or index.nlevels > 1 or Source(index.to_series(), self.role).holds_dates(0)
        return to_stamps(index, f"the index of {self.role}") if timed else None


def has_index(holder: object) -> bool:
    """Whether this is a pandas series or frame."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(holder, pandas.Series | pandas.DataFrame)


def is_plain_index(holder: object) -> bool:
    """Whether this is an index of mere labels, such as ``frame.columns``."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and type(holder) is pandas.Index


def one_table(data: Any) -> tuple[Any, Array | None]:
    """A list or dict of tables end to end, and each row's table; anything else as it is."""
    if isinstance(data, list | tuple):
        named = dict(enumerate(data))
    elif isinstance(data, dict) and all(hasattr(table, "columns") for table in data.values()):
        named = data
    else:
        return data, None
    tables = list(named.values())
    if not tables or not all(len(getattr(table, "shape", ())) == 2 for table in tables):
        return data, None
    columns = [set(Source(table, "data").keys) for table in tables]
    if len(set(map(type, tables))) > 1 or any(own != columns[0] for own in columns):
        raise ValueError("the tables in data must be of one kind, and have the same columns")
    names = np.fromiter(named, dtype=object, count=len(named))
    units = np.repeat(names, [table.shape[0] for table in tables])
    if isinstance(tables[0], np.ndarray):
        return (np.ma if np.ma.isMaskedArray(tables[0]) else np).concatenate(tables), units
    if has_index(tables[0]):
        # Row numbers that were cut or sorted by hand are no times.
        numbered = all(t.index.name is None and t.index.dtype.kind == "i" for t in tables)
        numbered = numbered and not all(are_years(t.index) for t in tables)
        return sys.modules["pandas"].concat(tables, ignore_index=numbered), units

    import narwhals

    frames = [narwhals.from_native(_chunked(table), eager_only=True) for table in tables]
    return narwhals.concat([frame.select(frames[0].columns) for frame in frames]).to_native(), units


def in_long_form(holder: Any, entity: object) -> Any:
    """An xarray array that has the dimension `entity`, as a series with a two-level index."""
    xarray = sys.modules.get("xarray")
    if xarray and isinstance(holder, xarray.DataArray) and isinstance(entity, str):
        return holder.transpose(entity, ...).to_series() if entity in holder.dims else holder
    return holder


def index_of(holder: Any) -> Any:
    return holder.index if has_index(holder) else None


def in_order_of(leader: Any, holder: Any) -> Any:
    """`holder` in the order of the leader's index, if both have one with the same labels."""
    if not (has_index(leader) and has_index(holder) and len(leader) == len(holder)):
        return holder
    matched = holder.index.is_unique and leader.index.isin(holder.index).all()
    return holder.loc[leader.index] if matched else holder


def column_names(holder: Any, one_row: bool) -> tuple[str, ...] | None:
    """The names that a frame gives its columns. One row of a frame has them as its index."""
    if one_row:
        names = holder.index if has_index(holder) else None
    else:
        names = getattr(holder, "columns", None)
    return None if names is None else tuple(map(str, names))


def to_stamps(times: Any, name: str) -> Stamps:
    pandas: Any = sys.modules.get("pandas")
    if pandas and isinstance(times, pandas.MultiIndex):
        levels = [(n, times.get_level_values(i).to_numpy()) for i, n in enumerate(times.names)]
        return replace(_stamps_of_parts(name, levels), own=times)
    from_index, times = pandas and isinstance(times, pandas.Index), _as_series(_from_xarray(times))
    own = pandas.Index(times) if has_index(times) and times.ndim == 1 else None
    if own is not None and isinstance(own, pandas.PeriodIndex):
        return replace(read_stamps(name, own.start_time.to_numpy()), own=own)
    series = None if isinstance(times, np.ndarray | list | tuple | range) else _series(times)
    if series is None:
        raw = np.asarray(times)
    elif getattr(series.dtype, "time_zone", None):
        utc = series.dt.convert_time_zone("UTC")
        instants, labels = (s.dt.replace_time_zone(None).to_numpy() for s in (utc, series))
        return Stamps(name, instants, labels, True, _to_numpy(times)[0] if own is None else own)
    else:
        exact = series.dtype.is_temporal() or (
            series.dtype.is_integer() and not series.null_count()
        )
        raw = series.to_numpy() if exact else _to_numpy(times)[0]
    if raw.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, or the name of a column of data=")
    stamps = read_stamps(name, _without_na(raw))
    return replace(stamps, own=raw) if from_index and raw.dtype.kind == "O" else stamps


def joined_labels(stamps: Sequence[Stamps]) -> Any:
    """The user's labels end to end, if they are of one kind."""
    first, *others = (one.labels if one.own is None else one.own for one in stamps)
    if any(type(one) is not type(first) or one.dtype.kind != first.dtype.kind for one in others):
        return None
    return (
        np.concatenate([first, *others]) if isinstance(first, np.ndarray) else first.append(others)
    )


def _stamps_of_parts(name: str, named: Sequence[tuple[Hashable, Array]]) -> Stamps:
    parts = {}
    for key, values in named:
        part, numbers = str(key).lower(), month_numbers(values)
        # Stacking a table of years by months leaves the months' level without a name.
        parts["month" if key is None and isinstance(values[0], str) else part] = numbers
    if "year" in parts and len(parts) == len(named) and set(parts) <= set(PARTS):
        dates = dates_of(parts)
        if not np.isnat(dates).any():
            return Stamps(name, dates, dates)
    raise ValueError(
        f"{name} has the levels {[key for key, _ in named]}, which do not make dates as a year and "
        "a month would; for several units pass entity=, and otherwise name the times with time="
    )


def to_pandas(
    records: Sequence[object],
    names: Iterable[str],
    floats: Iterable[str] = (),
    integers: Iterable[str] = (),
) -> PandasFrame:
    """A column for each attribute in `names`. `floats` and `integers` stay so despite a None."""
    import pandas

    frame = pandas.DataFrame({name: [getattr(one, name) for one in records] for name in names})
    return frame.astype(dict.fromkeys(floats, "float64") | dict.fromkeys(integers, "Int64"))


def _from_xarray(holder: Any) -> Any:
    """An xarray object as pandas, with its dates down the rows; anything else as it is."""
    xarray = sys.modules.get("xarray")
    if xarray and isinstance(holder, xarray.Dataset):
        return holder.reset_coords(drop=True).to_dataframe()
    if xarray and isinstance(holder, xarray.DataArray) and holder.ndim <= 2:
        dated = [dim for dim in holder.dims if dim == "time" or holder[dim].dtype.kind == "M"]
        return holder.transpose(*dated, ...).to_pandas()
    return holder


def _as_series(holder: Any) -> Any:
    """A pandas index or extension array as a series; anything else as it is."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(holder, pandas.Index | pandas.api.extensions.ExtensionArray):
        return pandas.Series(holder)
    return holder


def _without_na(values: Array) -> Array:
    """With None for `pandas.NA`, which cannot say whether it equals itself."""
    pandas = sys.modules.get("pandas")
    if pandas is None or values.dtype.kind != "O":
        return values
    values = values.copy()
    values[np.array([value is pandas.NA for value in values.tolist()], dtype=bool)] = None
    return values


def _is_numeric(part: Any) -> bool:
    """Whether this is plain NumPy storage of numbers, which needs no second look."""
    dtype = getattr(part, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biufc"


def _series(part: Any) -> Any:
    import narwhals

    series = narwhals.from_native(_chunked(part), series_only=True, pass_through=True)
    return series if isinstance(series, narwhals.Series) else None


def _chunked(holder: Any) -> Any:
    """Arrow's single-chunk containers as those that narwhals reads."""
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(holder, arrow.Array):
        return arrow.chunked_array([holder])
    if arrow and isinstance(holder, arrow.RecordBatch):
        return arrow.Table.from_batches([holder])
    return holder


def _named_parts(holder: Any) -> tuple[list[Hashable], list[Any]] | None:
    """The names and columns of a frame, series, mapping or record array."""
    if isinstance(holder, np.ndarray):
        fields = holder.dtype.names
        return (list(fields), [holder[field] for field in fields]) if fields else None
    if isinstance(holder, list | tuple | range):
        return None
    holder = _as_series(holder)
    if has_index(holder):
        items = [(holder.name, holder)] if holder.ndim == 1 else list(holder.items())
        return [key for key, _ in items], [part for _, part in items]
    if isinstance(holder, Mapping):
        if any(map(has_index, holder.values())):
            raise TypeError("join a dict of pandas series first, with pandas.DataFrame(...)")
        return list(holder), [np.asanyarray(part) for part in holder.values()]

    import narwhals

    wrapped = narwhals.from_native(_chunked(holder), allow_series=True, pass_through=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        raise TypeError("lazy frames hold no rows yet; call collect() first")
    if isinstance(wrapped, narwhals.Series):
        return [wrapped.name], [wrapped.to_native()]
    if isinstance(wrapped, narwhals.DataFrame):
        return list(wrapped.columns), [series.to_native() for series in wrapped.iter_columns()]
    return None


def _checked_array(holder: Any, role: str) -> Array:
    try:
        array = holder if np.ma.isMaskedArray(holder) else np.asarray(holder)
    except ValueError as error:
        raise ValueError(f"the rows of {role} differ in length") from error
    if array.ndim == 0:
        raise TypeError(f"{role} must be an array, a series or a frame, got {holder!r}")
    if array.ndim > 2:
        raise ValueError(f"{role} has {array.ndim} dimensions; pass rows by columns")
    return array[:, None] if array.ndim == 1 else array


def _to_numpy(part: Any) -> tuple[Array, bool]:
    """The values, with NaN or None where missing, and whether they are declared categories."""
    if isinstance(part, np.ndarray):
        return _without_na(part), False
    if _is_numeric(part):
        return part.to_numpy(), False

    import narwhals

    series = _series(part)
    if series.dtype.is_numeric() and not series.dtype.is_decimal():
        return series.cast(narwhals.Float64).to_numpy(), False
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[series.is_null().to_numpy()] = None
    return values, series.dtype in (narwhals.Categorical, narwhals.Enum)


def _mostly_dates(values: Array) -> bool:
    present = [value for value in values.tolist() if not isinstance(value, float | None)]
    return 2 * sum(map(looks_like_date, present)) > len(present)
