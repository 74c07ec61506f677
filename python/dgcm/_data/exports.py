"""Results on their way out: as pandas frames, and as plain data for storage."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dgcm._data.fields import is_a

if TYPE_CHECKING:
    import pandas

PandasFrame: TypeAlias = "pandas.DataFrame"


def to_pandas(
    records: Sequence[object],
    names: Iterable[str],
    floats: Iterable[str] = (),
    integers: Iterable[str] = (),
) -> PandasFrame:
    """A column for each attribute in `names`, and two for an interval: `low` and `high` for the
    confidence interval, `start_low` and `start_high` for `start_interval`, and so on.

    `floats` and `integers` stay so despite a None.
    """
    columns: dict[str, Any] = {}
    for name in names:
        values = [getattr(one, name) for one in records]
        if name.endswith("_interval"):
            prefix = name.removesuffix("interval").removeprefix("confidence_")
            for side, end in enumerate(("low", "high")):
                columns[prefix + end] = [np.nan if v is None else v[side] for v in values]
        else:
            columns[name] = values
    types = dict.fromkeys(floats, "float64") | dict.fromkeys(integers, "Int64")
    return frame_of(columns).astype(types)


def frame_of(columns: Mapping[str, Any]) -> PandasFrame:
    import pandas

    return pandas.DataFrame(columns)


def plain_times(times: Any) -> Any:
    """A time or many, with a dict for each pandas object, whose own pickles do not last."""
    if is_a(times, "pandas", "Timestamp", "Period"):
        return {"one": plain_times(sys.modules["pandas"].Index([times]))}
    if is_a(times, "pandas", "MultiIndex"):
        levels = [np.asarray(times.get_level_values(i)) for i in range(times.nlevels)]
        return {"levels": levels, "names": list(times.names)}
    if is_a(times, "pandas", "PeriodIndex"):
        return {"ordinals": times.asi8, "dtype": str(times.dtype), "name": times.name}
    if is_a(times, "pandas", "DatetimeIndex"):
        zone = getattr(times.tz, "key", None) or getattr(times.tz, "zone", times.tz)
        utc = times if zone is None else times.tz_convert(None)
        return {"utc": utc.to_numpy(), "zone": zone, "name": times.name}
    if isinstance(times, tuple):
        return tuple(map(plain_times, times))
    if np.ndim(times) and (objects := np.asarray(times)).dtype.kind == "O":
        return {"objects": [plain_times(one) for one in objects]}
    return times


def restored_times(plain: Any) -> Any:
    """Undoes `plain_times`."""
    match plain:
        case tuple():
            return tuple(map(restored_times, plain))
        case {"objects": objects}:
            return np.fromiter(map(restored_times, objects), dtype=object)
        case {"one": times}:
            return restored_times(times)[0]
    if not isinstance(plain, dict):
        return plain

    import pandas

    if "levels" in plain:
        return pandas.MultiIndex.from_arrays(plain["levels"], names=plain["names"])
    if "ordinals" in plain:
        periods = pandas.arrays.PeriodArray(plain["ordinals"], dtype=plain["dtype"])
        return pandas.PeriodIndex(periods, name=plain["name"])
    return pandas.DatetimeIndex(plain["utc"], tz="UTC", name=plain["name"]).tz_convert(
        plain["zone"]
    )
