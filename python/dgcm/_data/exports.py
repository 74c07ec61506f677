"""Results on their way out: as pandas frames, and as plain data for storage."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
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
    """A column for each attribute in `names`. `floats` and `integers` stay so despite a None."""
    import pandas

    frame = pandas.DataFrame({name: [getattr(one, name) for one in records] for name in names})
    return frame.astype(dict.fromkeys(floats, "float64") | dict.fromkeys(integers, "Int64"))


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
