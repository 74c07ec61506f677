"""What the structure that the search found says of each link."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dgcm._data.sample import Variable
from dgcm._methods.discovery.candidates import Edge
from dgcm._methods.discovery.parents import Parents
from dgcm._methods.discovery.structure import Structure
from dgcm._methods.discovery.terms import Design, Term
from dgcm._methods.stepwise import LinearFit, independent

# Twice the log likelihood that a lagged parent must still gain without same-time values.
_STILL_THERE = 10.0


class Proposal(NamedTuple):
    """What least squares says of a link. `terms` are the forms in which its source was chosen as
    a parent, if it was."""

    edge: Edge
    directed: bool
    strength: float
    pvalue: float
    terms: tuple[Term, ...]


def proposals(parents: Parents, structure: Structure) -> Iterator[Proposal]:
    """One for each lagged link and each same-time pair that is not forbidden."""
    design, forbidden = parents.design, parents.knowledge.forbidden
    order = list(structure.fits)
    for place, target in enumerate(order):
        edges = [Edge(source, target, 0) for source in order[:place]]
        edges += [Edge(one, target, k + 1) for one in order for k in range(design.max_lag)]
        for proposal in _into(parents, structure, target, edges):
            source, _, lag = proposal.edge
            if proposal.edge not in forbidden:
                yield proposal
            elif not lag and (target, source, 0) not in forbidden:
                # It was no parent that way round either, and is weighed given the source's parents.
                yield from _into(parents, structure, source, [Edge(target, source, 0)])


def _into(
    parents: Parents, structure: Structure, target: int, edges: list[Edge]
) -> Iterator[Proposal]:
    design, fits = parents.design, structure.fits
    ancestors, fit = _ancestors(parents, fits, target), fits[target]
    inherited = {variable for one in ancestors for variable in parents.variables(fits[one])}
    without = _without_present(parents.design, fits, target, ancestors) if ancestors else fit
    gains, gains_without = fit.gains(), without.gains()
    chosen: dict[Variable, list[int]] = {}
    for place in sorted(fit.chosen):
        for variable in design.terms[place].variables:
            chosen.setdefault(variable, []).append(place)

    for edge in edges:
        places = chosen.get(edge.cause, [])
        place = max(places or [design.place[Term(edge.cause)]], key=gains.__getitem__)
        share, gain = fit.shares[place], gains[place]
        if edge.lag and edge.source != target:
            # A lagged link must also show without same-time values. Otherwise it may only serve to
            # turn a same-time parent into that parent's shock.
            if (left := max(gains_without[one] for one in places or [place])) < gain:
                share, gain = without.shares[place], left
            if left < _STILL_THERE and (edge.cause in inherited or edge.source in ancestors):
                places = []
        found = bool(places) and edge[:2] in structure.directed
        yield Proposal(
            edge,
            directed=bool(edge.lag) or found or parents.knowledge.settles(*edge[:2]),
            strength=math.copysign(math.sqrt(abs(share)), share),
            pvalue=math.erfc(math.sqrt(gain / 2)),
            terms=tuple(design.terms[one] for one in places),
        )


def _ancestors(parents: Parents, fits: Mapping[int, LinearFit], target: int) -> list[int]:
    """The series that reach it within one time step."""
    found = parents.same_time(fits[target])
    for one in found:
        found += [other for other in parents.same_time(fits[one]) if other not in found]
    return found


def _without_present(
    design: Design, fits: Mapping[int, LinearFit], target: int, ancestors: list[int]
) -> LinearFit:
    """Its fit once each of its `ancestors` is replaced by that series' own parents."""
    present, products = set(map(design.present, ancestors)), design.products(target)
    places = dict.fromkeys(place for one in (target, *ancestors) for place in fits[one].chosen)
    past = [place for place in places if place not in present][: products.rows // 4]
    return LinearFit(products, design.present(target), independent(products, past))
