"""Each series' best terms, by penalised likelihood."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from dgcm._data.sample import Variable
from dgcm._methods.discovery.candidates import Knowledge
from dgcm._methods.discovery.forms import promising_forms
from dgcm._methods.discovery.terms import Design, Form, Term
from dgcm._methods.stepwise import LinearFit, Products, choose_columns

_MOST_TERMS = 16
_ROWS_PER_TERM = 8
# While more than this share of the fits are full, penalties rise by this factor, so many times.
_CROWDED, _RAISE, _RAISES = 0.5, 1.5, 4
# How often the forms are looked through.
_ROUNDS = 4
# A series' own past is cheap, since leaving it out is a bias and keeping it costs little.
_OWN_PENALTY = 6.0
# The least that a term costs when directions are compared. The wrong one fits as well with one more
# term, and must not win by what that gains by chance.
_STRICT_PENALTY = 16.0


class Choice(NamedTuple):
    """It is `full` if it has as many terms as it may, and so perhaps not all that it needs."""

    fit: LinearFit
    cost: float
    full: bool


class Parents:
    """Chooses a series' terms from the past, the drivers, and some other series' present."""

    def __init__(
        self, design: Design, knowledge: Knowledge, penalties: Mapping[Form, float]
    ) -> None:
        self.design, self.knowledge, self._usual = design, knowledge, penalties
        self._present = {column: design.present(column) for column in design.series}
        self._series_at = {place: column for column, place in self._present.items()}
        self._required = {
            target: [p for p, term in enumerate(design.terms) if term.variable in design.drivers]
            for target in design.series
        }
        for edge in sorted(knowledge.required, key=lambda edge: design.place[Term(edge.cause)]):
            self._required[edge.target] += [design.place[Term(edge.cause)]] * bool(edge.lag)
        self._arrows, self._dearer = knowledge.arrows, 1.0
        self._penalties = {target: np.empty(0) for target in design.series}
        self._starts: dict[int, list[int]] = {target: [] for target in design.series}
        self._take_in_new_terms()

    def best(self, target: int, same_time: Iterable[int] = (), strict: bool = False) -> Choice:
        """`same_time` are the series whose present it may take."""
        if (key := (target, frozenset(same_time), strict)) not in self._choices:
            self._choices[key] = self.choose(self.design.products(target), *key)
        return self._choices[key]

    def choose(
        self,
        products: Products,
        target: int,
        same_time: Collection[int],
        strict: bool,
        held: Collection[int] = (),
    ) -> Choice:
        """Likewise on any `products`. The present of those `held` is taken at no cost."""
        penalties = np.maximum(self._dearer * self._penalties[target], strict * _STRICT_PENALTY)
        required = list(self._required[target])
        penalties[[place for one, place in self._present.items() if one not in same_time]] = np.inf
        taken = [one for one in same_time if one in held or (one, target) in self._arrows]
        required += sorted(self._present[one] for one in taken)
        most, start = min(_MOST_TERMS, products.rows // _ROWS_PER_TERM), self._starts[target]
        place = self._present[target]
        fit, cost = choose_columns(products, place, penalties, most, required, start, self._joined)
        return Choice(fit, cost, len({*fit.chosen}.difference(required)) >= most)

    def on_the_past(self) -> dict[int, LinearFit]:
        """Each series' fit without same-time values, with the forms that it turns out to need."""
        fits = {target: self.best(target).fit for target in self.design.series}
        unsettled = fits
        for _ in range(_ROUNDS):
            if not unsettled or not self.widen(unsettled):
                break
            old, fits = fits, {target: self.best(target).fit for target in fits}
            unsettled = {t: fit for t, fit in fits.items() if {*fit.chosen} != {*old[t].chosen}}
        return fits

    def thin_out(self) -> None:
        """Raises the penalties while many series would take as many terms as they may.

        Where everything goes with everything, as along a river, the faint links are mostly traces
        of the strong ones, and fits that are cut short do not compare.
        """
        series = self.design.series
        for _ in range(_RAISES):
            if np.mean([self.best(one, series).full for one in series]) <= _CROWDED:
                break
            self._dearer *= _RAISE
            self._choices.clear()

    def widen(self, fits: Mapping[int, LinearFit]) -> bool:
        """Offers the terms that these fits seem to lack, and says whether there were any."""
        terms = promising_forms(self.design, fits, self._usual)
        for target, fit in fits.items():
            terms += self.design.time_terms([Variable(target), *self.variables(fit)])
            self._starts[target] = fit.chosen
        added = self.design.add(terms)
        self._take_in_new_terms()
        return added

    def variables(self, fit: LinearFit) -> list[Variable]:
        terms = (self.design.terms[place] for place in fit.chosen)
        every = {variable for term in terms for variable in term.variables}
        return sorted(every, key=lambda variable: self.design.place.get(Term(variable), -1))

    def same_time(self, fit: LinearFit) -> list[int]:
        """The series whose present it took."""
        return [self._series_at[place] for place in sorted(fit.chosen) if place in self._series_at]

    def _take_in_new_terms(self) -> None:
        design = self.design
        self._choices: dict[tuple[int, frozenset[int], bool], Choice] = {}
        for target, known in self._penalties.items():
            new = [self._penalty(term, target) for term in design.terms[len(known) :]]
            self._penalties[target] = np.append(known, new)
        self._joined = np.array(
            [
                far == near._replace(variable=Variable(near.variable.column, near.variable.lag + 1))
                for near, far in itertools.pairwise(design.terms)
            ]
        )

    def _penalty(self, term: Term, target: int) -> float:
        for column, lag in term.variables:
            beyond = not lag if column == target else lag > self.design.max_lag
            if (beyond and column in self._present) or (
                column,
                target,
                lag,
            ) in self.knowledge.forbidden:
                return np.inf
        usual = self._usual[term.form]
        is_own = term.form is Form.VALUE and term.variable.column == target
        return min(usual, _OWN_PENALTY) if is_own else usual
