"""One column or index level of any library, as NumPy values, as a `Column` or as `Stamps`."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dgcm._aliases import Array
from dgcm._data.columns import Column, read_column, unusable
from dgcm._data.date_text import looks_like_date
from dgcm._data.stamps import PARTS, Stamps, dates_of, part_numbers, read_stamps

_SAMPLE = 50


def is_a(holder: object, library: str, *classes: str) -> bool:
    """Asks without importing the library: its objects exist only once it is loaded."""
    module = sys.modules.get(library)
    return any(isinstance(holder, getattr(module, name, ())) for name in classes)


@dataclass(frozen=True, eq=False)
class Field:
    """`part` is an array, or a series that narwhals reads. It is converted when it is asked for."""

    key: Hashable
    name: str
    part: Any
    in_index: bool = False

    @cached_property
    def _series(self) -> Any:
        """None where NumPy holds the values as they are needed."""
        dtype = getattr(self.part, "dtype", None)
        if isinstance(self.part, np.ndarray) or (isinstance(dtype, np.dtype) and dtype.kind != "O"):
            return None

        import narwhals

        return narwhals.from_native(self.part, series_only=True)

    @cached_property
    def values(self) -> Array:
        """Numbers with NaN for missing, dates on the local clock, or objects with None."""
        if (series := self._series) is None:
            return _without_markers(np.asanyarray(self.part))
        if self._periods:
            return np.asarray(self.part.dt.start_time)
        if self._zoned:
            series = series.dt.replace_time_zone(None)
        if series.dtype.is_temporal() or (series.dtype.is_integer() and not series.null_count()):
            return np.asarray(series.to_numpy())
        if series.dtype.is_numeric() and not series.dtype.is_decimal():
            return np.asarray(series.cast(sys.modules["narwhals"].Float64).to_numpy())
        return _objects(series)

    @property
    def _zoned(self) -> bool:
        return self._series is not None and bool(getattr(self._series.dtype, "time_zone", None))

    @property
    def _periods(self) -> bool:
        return is_a(getattr(self.part, "dtype", None), "pandas", "PeriodDtype")

    @cached_property
    def holds_dates(self) -> bool:
        """Whether it is of dates or date text, to judge by a sample. Numbers never are."""
        if self._series is None and (kind := self.part.dtype.kind) not in "OUT":
            return bool(kind == "M")
        rows = np.arange(0, len(self.part), len(self.part) // _SAMPLE + 1)
        part = self.part[rows] if self._series is None else self._series[rows].to_native()
        if (sample := replace(self, part=part).values).dtype.kind not in "OUT":
            return sample.dtype.kind == "M"
        present = [value for value in sample.tolist() if not isinstance(value, float | None)]
        return 2 * sum(map(looks_like_date, present)) > len(present)

    def column(self) -> Column:
        if self.holds_dates:
            problem = "holds dates; pass it as time=, which every regression already includes"
            return unusable(self.key, self.name, len(self.part), problem)
        kind = self._series is not None and type(self._series.dtype).__name__
        return read_column(self.key, self.name, self.values, kind in ("Categorical", "Enum"))

    def stamps(self, name: str) -> Stamps:
        stamps = read_stamps(name, self.values)
        pandas: Any = sys.modules.get("pandas")
        if self._zoned:
            utc = self._series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
            indexable = is_a(self.part, "pandas", "Series")
            own = pandas.DatetimeIndex(self.part) if indexable else _objects(self._series)
            return replace(stamps, instants=utc, zoned=True, own=own)
        if self._periods:
            return replace(stamps, own=pandas.PeriodIndex(self.part))
        labelled = self.in_index and self.values.dtype.kind == "O"
        return replace(stamps, own=self.values) if labelled else stamps


def stamps_of(fields: Sequence[Field], name: str) -> Stamps:
    """From one field, or from several that hold the parts of a date."""
    if len(fields) == 1:
        return fields[0].stamps(name)
    parts = {"month" if names_months(one) else str(one.key).lower(): one.values for one in fields}
    whole = "year" in parts and len(parts) == len(fields) and set(parts) <= set(PARTS)
    if not whole or np.isnat(dates := dates_of(parts)).any():
        raise ValueError(
            f"{name} has the parts {[one.key for one in fields]}, which do not make dates as a "
            "year and a month would; name what makes a unit with entity=, and the times with time="
        )
    if not all(one.in_index for one in fields):
        return Stamps(name, dates, dates)
    own = sys.modules["pandas"].MultiIndex.from_arrays([one.part for one in fields])
    return Stamps(name, dates, dates, own=own)


def names_months(field: Field) -> bool:
    """Stacking a table of years by months leaves the months' level without a name."""
    unnamed = field.key is None and field.values.dtype.kind == "O"
    return unnamed and len(set(field.values)) == 12 and part_numbers(field.values).max() == 12


def _objects(series: Any) -> Array:
    values = np.fromiter(series.to_list(), dtype=object, count=len(series))
    values[series.is_null().to_numpy()] = None
    return values


def _without_markers(values: Array) -> Array:
    """With NaN for what is masked, and None for `pandas.NA`, which cannot say if it is itself."""
    if np.ma.isMaskedArray(values):
        kind = float if values.dtype.kind in "biuf" else object
        values = np.ma.filled(values.astype(kind), np.nan)
    if values.dtype.kind == "O" and (pandas := sys.modules.get("pandas")):
        return np.where([value is pandas.NA for value in values], np.array(None), values)
    return values
