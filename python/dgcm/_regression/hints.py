"""Seasons and breaks that are known beforehand."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from dgcm import _core
from dgcm._checks import checked_float
from dgcm._data.clock import Clock
from dgcm._data.frames import to_stamps
from dgcm._data.stamps import show


class Hinted:
    """Marks the default regression, so that it is recognised without importing scikit-learn."""

    periods: Any
    breaks: Any


def listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def checked_periods(periods: Any) -> list[float]:
    return [checked_float("periods", period) for period in listed(periods)]


def break_ticks(breaks: Any, clock: Clock) -> list[float]:
    """The tick of the first row at or after each break."""
    if not (times := listed(breaks)):
        return []
    stamps, labels = to_stamps(times, "breaks"), clock.labels
    if stamps.dated != (labels.dtype.kind == "M"):
        expected = "row numbers or numeric times" if stamps.dated else "dates"
        raise ValueError(f"breaks must be {expected}, like the times of the rows; got {times[0]!r}")
    rows = np.searchsorted(labels, stamps.labels)
    for time, row in zip(stamps.labels, rows, strict=True):
        if not 0 < row < len(labels):
            raise _core.OptionError(
                f"breaks must lie after the first row, {show(labels[0])}, and no later than the "
                f"last, {show(labels[-1])}; got {show(time)}"
            )
    return [float(tick) for tick in clock.ticks[rows]]
