"""Which series and links a search may consider."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dgcm._input import Panel
from dgcm._types import Floats, checked_int


class Candidate(NamedTuple):
    """Columns of a panel. At lag 0, the source is the lower number."""

    source: int
    target: int
    lag: int

    @classmethod
    def of(cls, source: int, target: int, lag: int) -> Candidate:
        return cls(source, target, lag) if lag or source < target else cls(target, source, 0)


def all_candidates(series: Sequence[int], max_lag: int) -> list[Candidate]:
    lagged = itertools.product(series, series, range(1, max_lag + 1))
    same_time = ((source, target, 0) for source, target in itertools.combinations(series, 2))
    return [Candidate.of(*link) for link in itertools.chain(lagged, same_time)]


def parse_links(
    name: str, links: Iterable[Any] | None, panel: Panel, max_lag: int
) -> set[Candidate]:
    """``(source, target, lag)`` is one link, and ``(source, target)`` every lagged one."""
    numbers = {column.key: number for number, column in panel.columns.items()}
    parsed: set[Candidate] = set()
    for link in links or ():
        if not isinstance(link, tuple | list) or len(link) not in (2, 3):
            raise ValueError(
                f"each of {name} must be (source, target) or (source, target, lag), got {link!r}"
            )
        for end in link[:2]:
            if end not in numbers:
                raise ValueError(f"{name} names {end!r}, which is not a series of data")
        source, target = numbers[link[0]], numbers[link[1]]
        given = [
            checked_int(f"a lag in {name}", lag, int(source == target), max_lag) for lag in link[2:]
        ]
        parsed.update(Candidate.of(source, target, lag) for lag in given or range(1, max_lag + 1))
    return parsed


def order_by_content(panel: Panel, residuals: Mapping[int, Floats]) -> list[int]:
    """An order of the series that does not depend on how the columns were arranged."""

    def content(number: int) -> tuple[bytes, str]:
        column = panel.columns[number]
        return column.values.tobytes(), column.name

    return sorted(residuals, key=content)


def find_copies(series: Sequence[int], residuals: Mapping[int, Floats]) -> dict[int, int]:
    """For each series that only repeats an earlier one, in any units, that earlier one."""
    copies: dict[int, int] = {}
    for earlier, later in itertools.combinations(series, 2):
        if earlier in copies or later in copies:
            continue
        a, b = residuals[earlier], residuals[later]
        both = ~(np.isnan(a) | np.isnan(b))
        a, b = a[both], b[both]
        if len(a) > 2 and np.sum(a * b) ** 2 > (1 - 1e-8) * np.sum(a * a) * np.sum(b * b):
            copies[later] = earlier
    return copies
