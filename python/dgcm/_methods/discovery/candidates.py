"""Which series and links a search may consider."""

from __future__ import annotations

import graphlib
import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from dgcm._aliases import Floats
from dgcm._checks import checked_int
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Variable

# (source, target, lag) is one link, and (source, target) stands for every lag.
Links: TypeAlias = Iterable[tuple[Hashable, Hashable] | tuple[Hashable, Hashable, int]]


# A source and a target at the same time.
Arrow: TypeAlias = tuple[int, int]

_GLANCE = 32


class Edge(NamedTuple):
    """A link between two columns of a dataset."""

    source: int
    target: int
    lag: int

    @property
    def cause(self) -> Variable:
        return Variable(self.source, self.lag)


class Knowledge(NamedTuple):
    """What the user ruled out, and in."""

    forbidden: frozenset[Edge]
    required: frozenset[Edge]

    @property
    def arrows(self) -> set[Arrow]:
        """The required same-time links."""
        return {(source, target) for source, target, lag in self.required if not lag}

    def settles(self, source: int, target: int) -> bool:
        """Whether a same-time link between the two could only point this way."""
        return (source, target, 0) in self.required or (target, source, 0) in self.forbidden

    def among(self, series: Collection[int]) -> Knowledge:
        return Knowledge(
            *(
                frozenset(e for e in edges if e.source in series and e.target in series)
                for edges in self
            )
        )


def read_knowledge(
    forbidden: Links | None, required: Links | None, keys: Mapping[int, Hashable], max_lag: int
) -> Knowledge:
    """`keys` names each series."""
    knowledge = Knowledge(
        _read_links("forbidden", forbidden, keys, range(max_lag + 1)),
        _read_links("required", required, keys, range(1, max_lag + 1)),
    )
    for source, target, lag in knowledge.forbidden & knowledge.required:
        raise ValueError(f"{(keys[source], keys[target], lag)} is both forbidden and required")
    try:
        in_causal_order(list(keys), knowledge.arrows)
    except graphlib.CycleError as error:
        cycle = " -> ".join(repr(keys[column]) for column in error.args[1])
        raise ValueError(f"the required same-time links form a cycle: {cycle}") from None
    return knowledge


def _read_links(
    name: str, links: Links | None, keys: Mapping[int, Hashable], every_lag: range
) -> frozenset[Edge]:
    numbers = {key: number for number, key in keys.items()}
    edges: set[Edge] = set()
    for link in links or ():
        if not isinstance(link, tuple | list) or len(link) not in (2, 3):
            raise ValueError(
                f"each of {name} must be (source, target) or (source, target, lag), got {link!r}"
            )
        for end in link[:2]:
            if end not in numbers:
                raise ValueError(f"{name} names {end!r}, which is not a series of data")
        source, target = numbers[link[0]], numbers[link[1]]
        least, most = int(source == target), every_lag[-1]
        given = [checked_int(f"a lag in {name}", lag, least, most) for lag in link[2:]]
        edges.update(Edge(source, target, lag) for lag in given or every_lag)
    return frozenset(edges)


def in_causal_order(series: Sequence[int], arrows: Collection[Arrow]) -> list[int]:
    """As near to their order as `arrows` allow."""
    sorter = graphlib.TopologicalSorter[int](dict.fromkeys(series, ()))
    for source, target in sorted(arrows, key=lambda arrow: [series.index(end) for end in arrow]):
        sorter.add(target, source)
    return list(sorter.static_order())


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
        rows = np.flatnonzero(present & ~np.isnan(a))
        # A few rows tell nearly all pairs apart.
        few = rows[:: len(rows) // _GLANCE + 1]
        if 2 * len(rows) > present.sum() and all(_in_line(a[k], b[k]) for k in (few, rows)):
            copies[later] = earlier
    return copies


def _in_line(a: Floats, b: Floats) -> bool:
    a, b = (shifted / (np.abs(shifted).max() or 1) for shifted in (a - a[0], b - b[0]))
    return bool(min(np.abs(a - b).max(), np.abs(a + b).max()) < 1e-6)


def standard(values: Floats) -> Floats:
    """With mean 0 and variance 1, whatever the units; zeros for a constant."""
    centred = values - np.nanmax(values)
    centred /= np.nanmax(np.abs(centred)) or 1
    return np.asarray((centred - np.nanmean(centred)) / (np.nanstd(centred) or 1))
