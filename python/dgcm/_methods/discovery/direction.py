"""Which way a same-time link points, where the data can tell."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping

import numpy as np

from dgcm import _core
from dgcm._methods.discovery.candidates import Arrow, standard
from dgcm._methods.discovery.parents import Parents
from dgcm._methods.discovery.shocks import Shocks, lean
from dgcm._methods.stepwise import LinearFit, independent

# What a direction that the shocks show is worth, in twice the log likelihood. It overrules the
# parents, whose likelihood takes the shocks as normal and the effect as a steady line.
DECISIVE = 1000.0
# Likewise, by how much a direction must beat its reverse, and shocks that are merely correlated.
# Noise in measuring a series distorts its own past and its same-time links, so those must say more
# than the past of a third series.
_CLEAR, _CLEAR_FROM_OUTSIDE = 8.0, 3.0
# Noise cannot just be added to a series with fewer values, so its shocks show no direction.
_LEAST_VALUES = 10


def shown_by_shocks(parents: Parents, fits: Mapping[int, LinearFit]) -> set[Arrow]:
    """The directions that show in what the other parents of both ends leave."""
    design, settles, shown = parents.design, parents.knowledge.settles, set()
    for ends in _arrows(parents, fits):
        products, weights = design.products(*ends), design.weights(*ends)
        used = weights > 0
        levels = [design.dataset.columns[end].values[used] for end in ends]
        if (
            settles(*ends)
            or settles(*ends[::-1])
            or min(len(np.unique(one)) for one in levels) < _LEAST_VALUES
        ):
            continue
        places = [design.present(end) for end in ends]
        given = [place for end in ends for place in fits[end].chosen if place not in places]
        given = independent(products, given)
        if len(independent(products, places, given)) < len(given) + 2:
            continue
        first, second = (
            Shocks(
                design.residual(end, LinearFit(products, place, given), weights)[used],
                standard(level),
            )
            for end, place, level in zip(ends, places, levels, strict=True)
        )
        if way := lean(first, second, weights[used], design.waves[:, used]):
            shown.add(ends if way > 0 else (ends[1], ends[0]))
    return shown


def determined(
    parents: Parents, fits: Mapping[int, LinearFit], shown: Collection[Arrow]
) -> set[Arrow]:
    """The same-time links that would not fit about as well the other way round.

    A link that is itself in doubt lends no other a direction, so doubt spreads until it stops.
    """
    arrows, loose = _arrows(parents, fits), set[Arrow]()
    before = {target: parents.same_time(fit) for target, fit in fits.items()}

    @functools.cache
    def is_clear(source: int, target: int, held: frozenset[int]) -> bool:
        others = {*before[source], *before[target]} - {source, target}
        return (target, source) not in shown and _beats_rivals(
            parents, source, target, others, held
        )

    open_arrows = [a for a in arrows if a not in shown and not parents.knowledge.settles(*a)]
    count = -1
    while count < len(loose):
        count = len(loose)
        for a, b in (arrow for arrow in open_arrows if arrow not in loose):
            beside = {k for arrow in loose if {a, b} & {*arrow} for k in arrow}
            if not is_clear(a, b, frozenset(beside & {*before[a], *before[b]})):
                firm = [arrow for arrow in arrows if arrow not in loose and arrow != (a, b)]
                if not _leads(firm, a, b):
                    loose.add((a, b))
    return set(arrows) - loose


def _beats_rivals(
    parents: Parents, source: int, target: int, others: set[int], held: frozenset[int]
) -> bool:
    """Both ends choose their parents anew under each account, on the same rows."""
    design, held = parents.design, held & others
    if (products := design.products(source, target)).rows < _core.MIN_ROWS:
        return False
    choose = functools.partial(parents.choose, strict=True, held=held)
    cause = choose(products, source, others)
    effect = choose(products, target, others | {source})
    reverse = (
        choose(products, target, others).cost + choose(products, source, others | {target}).cost
    )
    apart = {*parents.variables(cause.fit)} ^ {*parents.variables(effect.fit)}
    from_outside = any(lag and column not in (source, target) for column, lag in apart)
    clear = _CLEAR_FROM_OUTSIDE if from_outside else _CLEAR
    if reverse < cause.cost + effect.cost + clear:
        return False
    # A cause passes on all of its value, and a hidden common driver only its shock. They are the
    # same thing if the target has all the source's parents too.
    if set(cause.fit.chosen) <= set(effect.fit.chosen):
        return True
    shocks = products.with_residual(design.present(source), cause.fit)
    return choose(shocks, target, others | {source}).cost >= effect.cost + clear


def _arrows(parents: Parents, fits: Mapping[int, LinearFit]) -> list[Arrow]:
    return [(source, target) for target, fit in fits.items() for source in parents.same_time(fit)]


def _leads(arrows: Collection[Arrow], start: int, end: int) -> bool:
    reached = {start}
    while new := {target for source, target in arrows if source in reached} - reached:
        reached |= new
    return end in reached
