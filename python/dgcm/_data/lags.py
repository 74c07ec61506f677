"""Leads and lags."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dgcm._aliases import ColumnName, Data
from dgcm._checks import checked_int, checks_keywords
from dgcm._storage import Stored


@dataclass(frozen=True, eq=False)
class Shifted(Stored):
    """A series at other times than the row's own, as made by `lag` and `lead`."""

    _kind = "lag"

    series: Columns
    lags: tuple[int, ...]


# One side of a hypothesis: values, names of columns, either at other times, or a list of these.
Columns: TypeAlias = Data | ColumnName | Shifted | Sequence["Columns"]


@checks_keywords
def lag(series_or_name: Columns, steps: int | Iterable[int] = 1) -> Shifted:
    """The series `steps` steps of its own calendar earlier; several steps give a column each.

    An absent step gives NaN. The weekends and holidays of business days are not steps.

    >>> lag("rain", [1, 2]).lags
    (1, 2)
    """
    return Shifted(series_or_name, checked_steps("steps", steps, 0))


@checks_keywords
def lead(series_or_name: Columns, steps: int | Iterable[int] = 1) -> Shifted:
    """The series `steps` steps later. Leads may stand in X and Y, but not in Z."""
    return Shifted(series_or_name, tuple(-step for step in checked_steps("steps", steps, 0)))


def checked_steps(name: str, steps: int | Iterable[int], least: int) -> tuple[int, ...]:
    several = steps if isinstance(steps, Iterable) else [steps]
    checked = tuple(dict.fromkeys(checked_int(name, step, least) for step in several))
    if not checked:
        raise ValueError(f"{name} is empty; give at least one, such as 1")
    return checked


def shifted_name(name: str, lag: int) -> str:
    return f"{name}[t{-lag:+d}]" if lag else name
