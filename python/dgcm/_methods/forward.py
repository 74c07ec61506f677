"""Forward selection: columns enter one at a time, each tested given those before it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._data.sample import Hypothesis, Variable
from dgcm._methods.stepwise import LinearFit, Products, independent
from dgcm._testing.corrections import adjust
from dgcm._testing.tester import Anomaly, Tester, Untestable

_MOST_GIVEN = 25
_ROWS_PER_GIVEN = 10
# Among so few columns, each must hold its own against all the others, chosen or not.
_FEW = 8
# Unless it is chosen, a column with more than this share missing is not conditioned on, since it
# would cost a test its rows.
_GAPPY = 0.2
# The most promising columns are tested first, and the others only if none of these passes.
_PROMISING = 6
# In the place of a chosen column, a stand-in explains at least this share of what that does.
_STAND_IN = 0.6

Outcomes = dict[int, float | Untestable]


def select_forwards(tester: Tester, target: int, copy_correlation: float, method: str) -> Outcomes:
    """A p-value for each column before `target`."""
    found = tester.anomalies(range(target + 1))
    if isinstance(fault := found[target], Untestable):
        return dict.fromkeys(range(target), fault)
    usable = {j: one for j, one in found.items() if not isinstance(one, Untestable)}
    untestable: Outcomes = {j: one for j, one in found.items() if isinstance(one, Untestable)}
    if len(usable) < 2:
        return untestable
    return untestable | _Selection(tester, usable, copy_correlation, method).run()


class _Selection:
    """A column enters if it passes the correction for all columns, and stays while it passes alone
    given the other chosen ones. No column is conditioned on its near-copies."""

    def __init__(
        self, tester: Tester, anomalies: Mapping[int, Anomaly], copy_correlation: float, method: str
    ) -> None:
        """The last of `anomalies` is the target's."""
        self._tester, self._method = tester, method
        *self._columns, self._target = anomalies
        self._place = {column: place for place, column in enumerate(anomalies)}
        values = np.nan_to_num([one.values for one in anomalies.values()])
        weights = np.nan_to_num(anomalies[self._target].scale ** -2)
        self._products = Products.of_centred(values, weights)
        raw = np.array([tester.dataset.columns[column].values for column in self._columns])
        self._alike = _near_copies(values[:-1], copy_correlation) | _in_one_identity(raw)
        self._most = max(2, min(_MOST_GIVEN, self._products.rows // _ROWS_PER_GIVEN))
        full = np.array(self._columns)[np.isnan(raw).mean(axis=1) <= _GAPPY].tolist()
        self._few: list[int] = full if len(full) <= min(_FEW, self._most + 1) else []
        self._known: dict[Hypothesis, float | Untestable] = {}

    def run(self) -> Outcomes:
        """Among many columns, each keeps the p-value that it entered or left with. The others are
        given all the chosen."""
        chosen: dict[int, float] = {}
        left: dict[int, float] = {}
        while len(chosen) < self._most and len(left) < self._most:
            if not (entering := self._next(chosen, left)):
                break
            chosen |= entering
            while chosen:
                staying = self._pvalues(list(chosen), chosen)
                if (
                    staying[weakest := max(staying, key=staying.__getitem__)]
                    <= self._tester.settings.alpha
                ):
                    break
                left[weakest] = staying[weakest]
                del chosen[weakest]
        if self._few:
            return self._outcomes(self._columns, [*chosen, *self._few])
        self._mark_stand_ins(list(chosen))
        others = [column for column in self._columns if column not in chosen | left]
        return {**self._outcomes(others, chosen), **left, **chosen}

    def _mark_stand_ins(self, chosen: Sequence[int]) -> None:
        """Where the data cannot tell a column from a chosen one, it counts as a near-copy."""
        places, chance = [self._place[one] for one in chosen], 2 * math.log(len(self._columns))
        for column, place in zip(chosen, places, strict=True):
            gains = self._gains(one for one in chosen if one != column)
            close = gains > max(_STAND_IN * gains[place], gains[place] - chance)
            close[places] = False
            self._alike[close, place] = True

    def _gains(self, given: Iterable[int]) -> Floats:
        """What each column would add by least squares."""
        places = independent(self._products, [self._place[column] for column in given])
        return LinearFit(self._products, len(self._columns), places).gains()[:-1]

    def _next(self, chosen: Mapping[int, float], left: Mapping[int, float]) -> dict[int, float]:
        """Of the columns that pass, the one that explains most, with its p-value."""
        places = [self._place[column] for column in chosen]
        ranked = [
            self._columns[place]
            for place in np.argsort(-self._gains(chosen), kind="stable")
            if self._columns[place] not in left and not self._alike[place, places].any()
        ]
        for columns in ranked[:_PROMISING], ranked:
            pvalues = self._pvalues(columns, chosen)
            every = [*pvalues.values(), *chosen.values()]
            adjusted = adjust(
                np.append(every, np.ones(len(self._columns) - len(every))), self._method
            )
            for column, pvalue in zip(columns, adjusted, strict=False):
                if pvalue <= self._tester.settings.alpha:
                    return {column: pvalues[column]}
        return {}

    def _pvalues(self, columns: Sequence[int], given: Iterable[int]) -> dict[int, float]:
        outcomes = self._outcomes(columns, given)
        return {j: 1.0 if isinstance(one, Untestable) else one for j, one in outcomes.items()}

    def _outcomes(self, columns: Sequence[int], given: Iterable[int]) -> Outcomes:
        given, asked = sorted(set(given)), {}
        for column in columns:
            alike = self._alike[self._place[column]]
            z = tuple(Variable(other) for other in given if not alike[self._place[other]])
            asked[column] = Hypothesis((Variable(column),), (Variable(self._target),), z)
        if new := [one for one in asked.values() if one not in self._known]:
            answers = self._tester.map(
                _pvalue, new, "Testing", whole=len(new) == len(self._columns)
            )
            self._known.update(zip(new, answers, strict=True))
        return {column: self._known[one] for column, one in asked.items()}


def _pvalue(tester: Tester, hypothesis: Hypothesis) -> float:
    return tester.test(hypothesis).pvalue


def _near_copies(values: Floats, least: float) -> Bools:
    """A column counts among its own."""
    gram = values @ values.T
    alike = gram**2 >= least**2 * np.outer(gram.diagonal(), gram.diagonal())
    return np.asarray(alike | np.eye(len(gram), dtype=bool))


def _in_one_identity(raw: Floats) -> Bools:
    """Which columns determine each other exactly, like a full set of one-hot indicators."""
    complete = raw[:, ~np.isnan(raw).any(axis=0)]
    if complete.shape[1] < 2 * len(raw) or not len(raw):
        return np.zeros((len(raw), len(raw)), dtype=bool)
    centred = complete - complete.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1e-300)
    sizes, directions = np.linalg.eigh(centred @ centred.T)
    null = directions[:, sizes < 1e-12 * sizes[-1]]
    return np.asarray(np.abs(null @ null.T) > 1e-6)
