"""Seasons and breaks that are known beforehand."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dgcm import _core
from dgcm._aliases import Array
from dgcm._checks import checked_float
from dgcm._data.clock import Clock
from dgcm._data.frames import to_stamps
from dgcm._data.stamps import read_stamps, show


class Hinted:
    """Marks the default regression, so that it is recognised without importing scikit-learn."""

    periods: Any = None
    breaks: Any = None
    search: Any = True
    holidays: Any = None
    # Further parts of the sieve to switch off, for discovery and benches/ablation.py.
    _without: Sequence[str] = ()


def without(regressor: Any, parts: Sequence[str]) -> Any:
    """The default regression or a sieve, with these parts switched off; a learner as it is."""
    if not isinstance(regressor, Hinted | None):
        return regressor
    leaner = copy.copy(regressor or Hinted())
    leaner._without = (*leaner._without, *parts)
    return leaner


def listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def specification(
    hints: Sequence[Hinted],
    clock: Clock,
    for_test: bool = True,
    without: Sequence[str] = (),
    whole: Clock | None = None,
) -> _core.Specification:
    """What the sieves of X and Y were told. They share their terms.

    A test fits more terms than would predict best. If the rows are part of a `whole`, a break may
    lie outside them, where it changes nothing.
    """
    for one in hints:
        if not isinstance(one.search, bool | np.bool_):
            raise TypeError(f"search must be True or False, got {one.search!r}")
    fixed = any(not one.search for one in hints)
    return _core.Specification(
        periods=[checked_float("periods", p) for one in hints for p in listed(one.periods)],
        breaks=[tick for one in hints for tick in _break_ticks(one.breaks, clock, whole or clock)],
        without=[
            *(part for one in hints for part in one._without),
            *without,
            *["search"] * fixed,
            *["surplus"] * (not for_test),
        ],
    )


def holidays(hints: Sequence[Hinted], clock: Clock) -> Array | None:
    """The days that the sieves of X and Y were told of, in order."""
    if not (dates := [date for one in hints for date in listed(one.holidays)]):
        return None
    stamps = to_stamps(dates, "holidays")
    if not stamps.dated or stamps.missing().any():
        fault = dates[int(stamps.missing().argmax())]
        raise ValueError(f"holidays must be dates, such as '2024-12-25'; got {fault!r}")
    if clock.labels.dtype.kind != "M":
        raise ValueError("holidays need rows with dates: pass a date index, or time=")
    return np.unique(stamps.labels.astype("datetime64[D]"))


def _break_ticks(breaks: Any, clock: Clock, whole: Clock) -> list[float]:
    """The tick of the first row at or after each break that falls within the rows."""
    if not (times := listed(breaks)):
        return []
    clock, starts = clock.distinct(), whole.distinct().labels[first_steps("breaks", times, whole)]
    inside = (clock.labels[0] < starts) & (starts <= clock.labels[-1])
    if not (times := list(itertools.compress(times, inside))):
        return []
    return [float(tick) for tick in clock.ticks[first_steps("breaks", times, clock)]]


def first_steps(name: str, times: Sequence[Any], clock: Clock) -> Array:
    """Among the clock's distinct times, the first at or after each of `times`."""
    clock = clock.distinct()
    stamps, labels = to_stamps(times, name), clock.labels
    if labels.dtype.kind == "M" and not stamps.dated:
        stamps = read_stamps(name, stamps.labels, least_packed=1)
    if stamps.dated != (labels.dtype.kind == "M"):
        expected = "row numbers or numeric times" if stamps.dated else "dates"
        raise ValueError(f"{name} must be {expected}, like the times of the rows; got {times[0]!r}")
    rows = np.searchsorted(labels, stamps.labels)
    if stamps.zoned and clock.stamps and clock.stamps.zoned:
        rows = np.searchsorted(clock.stamps.instants, stamps.instants)
    for time, row in zip(stamps.labels, rows, strict=True):
        if not 0 < row < len(labels):
            raise _core.OptionError(
                f"{name} must lie after the first row, {show(labels[0])}, and no later than the "
                f"last, {show(labels[-1])}; got {show(time)}"
            )
    return np.asarray(rows)
