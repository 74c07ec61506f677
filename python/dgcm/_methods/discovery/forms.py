"""What each form of a link costs, and which are worth offering to the search."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from dgcm._aliases import Array
from dgcm._data.sample import Variable
from dgcm._methods.discovery.terms import BENDS, WAVES, Design, Form, Term
from dgcm._methods.stepwise import LinearFit
from dgcm._testing.settings import DEFAULT

# How a link's error rate is shared among its forms.
_LINEAR, _BENT, _DRIFTING, _MULTIPLIED = 0.75, 0.15, 0.04, 0.06
# The number of values whose penalty matches a single test at the usual level.
_UNCORRECTED = 4
_TIME_PENALTY = 4.0
# Every product is tried over as many of the nearest lags as hold this many values. Beyond them,
# one factor must be among the target's strongest parents.
_PAIRED = 40
_PARTNERS = 4
# The most forms that one fit puts forward at a time, and the share of its penalty that each must
# score. The score ignores the fit's other terms, so it errs on the low side.
_OFFERED = 5
_PROMISING = 0.25


def multiplicity(form: Form, design: Design) -> float:
    """What multiplies the p-value of a term, for the choice among all forms of its link."""
    if form is Form.VALUE:
        return 1 / _LINEAR
    if form is Form.PRODUCT:
        return len(design.lagged) / _MULTIPLIED
    return WAVES / _DRIFTING if form is Form.DRIFT else len(BENDS) / _BENT


def penalties_of(design: Design, alpha: float, corrected: bool) -> dict[Form, float]:
    """About twice the log of the number of terms that one in each form is picked from.

    A lenient error rate lowers them, so that the search drops no link that the test would keep.
    """
    values = len(design.lagged) + len(design.series) if corrected else _UNCORRECTED
    crowd = max(1.0, values * min(1.0, DEFAULT.alpha / alpha))
    usual = {form: 2 * math.log(crowd * multiplicity(form, design)) for form in Form}
    return usual | {Form.TIME: _TIME_PENALTY}


def promising_forms(
    design: Design, fits: Mapping[int, LinearFit], penalties: Mapping[Form, float]
) -> list[Term]:
    """Those that go most with each fit's residual."""
    lagged = design.lagged
    position = {design.place[Term(variable)]: i for i, variable in enumerate(lagged)}
    past = design.matrix[list(position)].astype(np.float32)
    squares, waves = past**2, design.waves.astype(np.float32)
    paired = len(lagged)
    if paired > _PAIRED:
        paired = sum(variable.lag < lagged[_PAIRED].lag for variable in lagged)

    pulls = np.empty((len(fits), past.shape[1]), np.float32)
    for pull, (target, fit) in zip(pulls, fits.items(), strict=True):
        weights = design.weights(target)
        pull[:] = weights * design.residual(target, fit, weights) / math.sqrt(fit.residual)
    bends = []
    for form in BENDS:
        bent = np.array([design.evaluate(Term(one, form)) for one in lagged], np.float32)
        bends.append(_scores(pulls, bent, bent**2))

    offered = []
    for pull, fit, of_bends in zip(pulls, fits.values(), np.stack(bends, axis=1), strict=True):
        strongest = sorted(fit.chosen, key=lambda place: -abs(fit.shares[place]))
        partners = [position[place] for place in strongest if place in position][:_PARTNERS]
        of_pairs = np.zeros((paired, len(lagged)))
        of_pairs[:, :paired] = _scores(past[:paired] * pull, past[:paired], squares[:paired])
        of_slopes = _scores(np.vstack([waves, past[partners]]) * pull, past, squares)
        kinds: list[tuple[Form, Variable | int]] = [
            *((form, 0) for form in BENDS),
            *((Form.DRIFT, wave) for wave in range(WAVES)),
            *((Form.PRODUCT, lagged[other]) for other in (*partners, *range(paired))),
        ]
        scores = np.vstack([of_bends, of_slopes, np.triu(of_pairs)])
        offered += _best_new(design, kinds, scores / [[penalties[form]] for form, _ in kinds])
    return offered


def _best_new(
    design: Design, kinds: list[tuple[Form, Variable | int]], scores: Array
) -> list[Term]:
    """`scores` are shares of the penalty, for each of `kinds` and each lagged variable."""
    shares = scores.ravel()
    promising = np.flatnonzero(shares > _PROMISING)
    new: list[Term] = []
    for best in promising[np.argsort(-shares[promising], kind="stable")].tolist():
        kind, source = divmod(best, len(design.lagged))
        variable, (form, detail) = design.lagged[source], kinds[kind]
        if isinstance(detail, Variable):
            variable, detail = sorted((variable, detail), key=lambda one: design.lagged.index(one))
        if (term := Term(variable, form, detail)) not in design.place and term not in new:
            new.append(term)
        if len(new) == _OFFERED:
            break
    return new


def _scores(pulls: Array, terms: Array, squares: Array) -> Array:
    """A squared z-score for each pull and term. Its variance is that of its own products, so that
    a few loud rows cannot make one."""
    return np.asarray((pulls @ terms.T) ** 2 / np.maximum(pulls**2 @ squares.T, 1e-30))
