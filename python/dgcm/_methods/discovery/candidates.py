"""Which series and links a search may consider."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from dgcm._aliases import Floats
from dgcm._checks import checked_int
from dgcm._data.dataset import Dataset

# (source, target, lag) is one link, and (source, target) every lagged one.
Links: TypeAlias = Iterable[tuple[Hashable, Hashable] | tuple[Hashable, Hashable, int]]


class Candidate(NamedTuple):
    """Columns of a dataset. At lag 0, the source is the lower number."""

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


def parse_links(name: str, links: Links | None, dataset: Dataset, max_lag: int) -> set[Candidate]:
    numbers = {column.key: number for number, column in dataset.columns.items()}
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


def order_by_content(dataset: Dataset, series: Iterable[int]) -> list[int]:
    """The fullest series first, in an order that does not depend on that of the columns."""

    def content(number: int) -> tuple[int, bytes, str]:
        column = dataset.columns[number]
        return int(np.isnan(column.values).sum()), column.values.tobytes(), column.name

    return sorted(series, key=content)


def find_copies(dataset: Dataset, series: Sequence[int]) -> dict[int, int]:
    """For each series that only repeats an earlier one, in any units, that earlier one."""
    copies: dict[int, int] = {}
    for earlier, later in itertools.combinations(series, 2):
        if earlier in copies or later in copies:
            continue
        a, b = dataset.columns[earlier].values, dataset.columns[later].values
        present = ~np.isnan(b)
        both = present & ~np.isnan(a)
        if 2 * both.sum() > present.sum():
            a, b = _standard(a[both]), _standard(b[both])
            if min(np.abs(a - b).max(), np.abs(a + b).max()) < 1e-6:
                copies[later] = earlier
    return copies


def _standard(values: Floats) -> Floats:
    shifted = values - values[0]
    return np.asarray(shifted / (np.abs(shifted).max() or 1))
