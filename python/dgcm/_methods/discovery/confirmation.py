"""The test of each proposed link, given the other parents of its target."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._data.sample import Hypothesis, Variable
from dgcm._methods.discovery.forms import multiplicity
from dgcm._methods.discovery.parents import Parents
from dgcm._methods.discovery.proposals import Proposal
from dgcm._methods.discovery.terms import Design, Form, Term
from dgcm._methods.stepwise import LinearFit
from dgcm._regression.hints import without
from dgcm._results.independence import IndependenceResult
from dgcm._testing.settings import Settings
from dgcm._testing.tester import Null, Tester, Untestable

# The sieve's surplus in the covariates. Among a series' lags it would take up to half the rows, and
# the search has already offered the joint terms that it guards against.
_SPARED = "surface", "siblings", "link"


class Verdict(NamedTuple):
    """`strength` and `form` are those of the strongest term. `charged` is the p-value once the
    choice among forms is paid for, and no less than the search's. The `result` is kept only if the
    link could be reported."""

    strength: float
    pvalue: float
    charged: float
    form: Form
    result: IndependenceResult | None


def is_exhaustive(settings: Settings) -> bool:
    """Whether every link is tested, since the search cannot foresee what these options find."""
    return settings.features != "linear" or settings.statistic == "scan"


def confirm(
    tester: Tester,
    parents: Parents,
    fits: Mapping[int, LinearFit],
    proposals: Sequence[Proposal],
    wanted: Bools,
) -> list[Verdict | Untestable]:
    """Each target is taken only on the `wanted` rows."""
    design, columns = parents.design, _Columns(parents.design, wanted)
    forms = [one.terms or (Term(one.edge.cause),) for one in proposals]
    hypotheses, required = [], set()
    for proposal, tested in zip(proposals, forms, strict=True):
        cause, fit = proposal.edge.cause, fits[proposal.edge.target]
        terms = [design.terms[place] for place in sorted(fit.chosen)]
        joint = [t for t in terms if t.form is Form.PRODUCT and cause not in t.variables]
        given = dict.fromkeys([*design.drivers, *parents.variables(fit), *map(columns.of, joint)])
        z = tuple(variable for variable in given if variable != cause)
        y = columns.target(proposal.edge.target)
        hypotheses.append(Hypothesis(tuple(map(columns.of, tested)), (y,), z))
        if proposal.edge in parents.knowledge.required:
            required.add(hypotheses[-1])

    x, y = (without(regressor, _SPARED) for regressor in tester.settings.regressors)
    linker = tester.variant(
        columns.dataset, dataclasses.replace(tester.settings, regressors=(x, y))
    )
    charges = {
        columns.of(term): (term.form, multiplicity(term.form, design))
        for own in forms
        for term in own
    }
    task = functools.partial(_verdict, charges, required)
    verdicts = linker.map(task, hypotheses, "Testing links", whole=False)
    if is_exhaustive(tester.settings):
        return verdicts
    # The search must agree. It saw each series less its holidays, which lags in Z partly hide.
    return [
        one._replace(charged=max(one.charged, proposal.pvalue)) if isinstance(one, Verdict) else one
        for one, proposal in zip(verdicts, proposals, strict=True)
    ]


def _verdict(
    charges: Mapping[Variable, tuple[Form, float]],
    required: Collection[Hypothesis],
    tester: Tester,
    hypothesis: Hypothesis,
) -> Verdict:
    x = hypothesis.x[0]
    lagged = x.lag or tester.dataset.columns[x.column].lag
    # Given its parents, nothing else in the past foretells the target.
    result = tester.test(hypothesis, Null.GRANGER if lagged else Null.SAME_TIME)
    best = min(
        result.pairs, key=lambda pair: pair.pvalue * charges[hypothesis.x[pair.columns[0]]][1]
    )
    form, charge = charges[hypothesis.x[best.columns[0]]]
    # Under a finite norm, the products may reject together where none does alone.
    pvalue = result.pvalue if len(hypothesis.x) == 1 else best.pvalue
    # A same-time link is only ever tried as a line.
    charge = charge if lagged else 1.0
    kept = result if result.reject or hypothesis in required else None
    return Verdict(best.correlation, result.pvalue, min(1.0, charge * pvalue), form, kept)


class _Columns:
    """The dataset, and further columns for the forms and for targets on some rows only."""

    def __init__(self, design: Design, wanted: Bools) -> None:
        self._design, self._wanted, old = design, wanted, design.dataset
        self._columns, self._calendars = dict(old.columns), dict(old.calendars)
        self._made: dict[Term | int, Variable] = {}
        self.dataset = dataclasses.replace(old, columns=self._columns, calendars=self._calendars)

    def target(self, column: int) -> Variable:
        if self._wanted.all():
            return Variable(column)
        if column not in self._made:
            own = self._columns[column]
            self._add(column, column, own.name, np.where(self._wanted, own.values, np.nan), 0)
        return self._made[column]

    def of(self, term: Term) -> Variable:
        if term.form is Form.VALUE:
            return term.variable
        if term not in self._made:
            variables, values = term.variables, self._design.evaluate(term)
            for variable in variables:
                shifted = self.dataset.shift(self._columns[variable.column].values, variable)
                values[np.isnan(shifted)] = np.nan
            name = f"{term.form.value} of {' and '.join(map(self.dataset.name, variables))}"
            self._add(term, variables[0].column, name, values, variables[-1].lag)
        return self._made[term]

    def _add(self, key: Term | int, like: int, name: str, values: Floats, lag: int) -> None:
        number = max(self._columns) + 1
        self._columns[number] = dataclasses.replace(
            self._columns[like], name=name, values=values, lag=lag
        )
        if like in self._calendars:
            self._calendars[number] = self._calendars[like]
        self._made[key] = Variable(number)
