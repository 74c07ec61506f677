"""The search over the orders in which the series could act within one time step.

An order is scored by each series' best parents among the past and the series before it. That is the
idea of BOSS (Andrews et al., 2023).
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from dgcm._methods.discovery.candidates import Arrow, in_causal_order
from dgcm._methods.discovery.direction import DECISIVE, determined, shown_by_shocks
from dgcm._methods.discovery.parents import Parents
from dgcm._methods.stepwise import LinearFit

_SWEEPS = 5
# Orders whose costs differ by less are equal, so that rounding moves nothing.
_TIE = 1e-4


class Structure(NamedTuple):
    """Each series' fit, in the best order, and the same-time links that have a clear direction."""

    fits: dict[int, LinearFit]
    directed: set[Arrow]


def find_structure(parents: Parents) -> Structure:
    design, past = parents.design, parents.on_the_past()
    parents.thin_out()

    def unforeseen(one: int) -> float:
        return float(past[one].residual / (design.products(one).squares[design.present(one)] or 1))

    def total(order: list[int]) -> float:
        return sum(_cost(parents, one, near[one] & {*order[:i]}) for i, one in enumerate(order))

    # Neither the places of the columns nor their units have a say in where the search starts.
    ranked, near = sorted(past, key=unforeseen), _neighbours(parents)
    starts = (in_causal_order(way, parents.knowledge.arrows) for way in (ranked, ranked[::-1]))
    first, second = (_best_order(parents, start, near) for start in starts)
    order = second if total(second) < total(first) - _TIE else first
    fits = _fits(parents, order, near)
    if changed := {one: fit for one, fit in fits.items() if parents.same_time(fit)}:
        parents.widen(changed)
        order = _best_order(parents, order, near)
    if shown := shown_by_shocks(parents, _fits(parents, order, near)):
        order = _best_order(parents, order, near, shown)
    # A faint link may be chance, and must not cast doubt on the direction of the plain ones.
    directed = determined(parents, _fits(parents, order, near, strict=True), shown)
    return Structure(_fits(parents, order, near), directed)


def _neighbours(parents: Parents) -> dict[int, set[int]]:
    """The series that go with each one at the same time, given all the others."""
    series = parents.design.series
    near: dict[int, set[int]] = {one: set() for one in series}
    for target in series:
        for source in parents.same_time(parents.best(target, series).fit):
            near[target].add(source)
            near[source].add(target)
    for source, target in parents.knowledge.arrows:
        near[target].add(source)
        near[source].add(target)
    return near


def _best_order(
    parents: Parents, order: list[int], near: Mapping[int, set[int]], shown: Collection[Arrow] = ()
) -> list[int]:
    """Moves each series to its best place until none gains."""
    required = parents.knowledge.arrows

    def cost(first: int, second: int, before: set[int]) -> float:
        """Of two neighbours that come next, in this order."""
        both = _cost(parents, first, before & near[first])
        both += _cost(parents, second, before & near[second] | {first})
        return both - DECISIVE * ((first, second) in shown)

    for _ in range(_SWEEPS):
        start = list(order)
        for one in filter(near.get, start):
            place = order.index(one)
            order.remove(one)
            # The cost at each place, less that at the first. Only passing a neighbour changes it.
            costs, before = [0.0], set[int]()
            for other in order:
                passed = other in near[one] and cost(other, one, before) - cost(one, other, before)
                costs.append(costs[-1] + passed)
                before.add(other)
            causes = [i + 1 for i, other in enumerate(order) if (other, one) in required]
            effects = [i for i, other in enumerate(order) if (one, other) in required]
            places = range(max(causes, default=0), min(effects, default=len(order)) + 1)
            good = min(costs[i] for i in places) + _TIE
            order.insert(next(i for i in (place, *places) if costs[i] <= good), one)
        if order == start:
            break
    return order


def _cost(parents: Parents, target: int, same_time: set[int]) -> float:
    """The strict penalties put the plain links in order, and the usual ones the faint links."""
    return sum(parents.best(target, same_time, strict).cost for strict in (False, True)) / 2


def _fits(
    parents: Parents, order: list[int], near: Mapping[int, set[int]], strict: bool = False
) -> dict[int, LinearFit]:
    return {
        one: parents.best(one, near[one] & {*order[:i]}, strict).fit for i, one in enumerate(order)
    }
