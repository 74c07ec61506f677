"""The fixed terms of the long-run regression: curves, surfaces and cycles of the calendar."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dgcm._aliases import Bools, Floats, Ints
from dgcm._data.calendar import Calendar
from dgcm._methods.monitor.spikes import ratio

_KNOTS = 33
# Curves and surfaces share this many terms, or fewer if the window has so many rows.
_MOST_TERMS = 480
_MOST_VALUES = 20_000_000
_CURVE_TERMS = 3, 24
_MOST_DEGREE = 8
# A term's ridge, in rows, for each term that is at least as simple.
_RIDGE = 20.0
_CALENDAR_RIDGE = 10.0
# Surfaces level off this many standard deviations out.
_SURFACE_REACH = 3.5
_CYCLES = {"month": 12, "day of week": 7, "day of month": 31}


def knots_of(z: Floats) -> Floats:
    """For each covariate, evenly spread quantiles of its distinct values: codes get equal room."""
    knots = np.empty((z.shape[1], _KNOTS))
    for row, column in zip(knots, z.T, strict=True):
        distinct = np.unique(column)
        row[:] = distinct[np.linspace(0, len(distinct) - 1, _KNOTS).round().astype(np.int64)]
    return knots


@dataclass(frozen=True, eq=False)
class Basis:
    """Each covariate has `curve` cosines of its rank. Each row of `degrees` is a product of
    polynomials, with a degree for each covariate."""

    curve: int
    degrees: Ints

    @classmethod
    @functools.cache
    def of(cls, covariates: int, memory: int) -> Basis:
        most = min(_MOST_TERMS, _MOST_VALUES // memory)
        curve = int(np.clip(most // (3 * max(covariates, 1)), *_CURVE_TERMS))
        products = itertools.chain.from_iterable(
            itertools.combinations_with_replacement(range(covariates), degree)
            for degree in range(2, _MOST_DEGREE + 1)
        )
        # Squares go first, in case there is no room for every pair.
        squares = [(covariate, covariate) for covariate in range(covariates)]
        products = itertools.chain(squares, (one for one in products if one not in squares))
        chosen = list(itertools.islice(products, max(most - curve * covariates, 0)))
        degrees = np.zeros((len(chosen), covariates), dtype=np.int64)
        for row, factors in zip(degrees, chosen, strict=True):
            for covariate, degree in Counter(factors).items():
                row[covariate] = degree
        return cls(curve, degrees)

    def uses(self, covariates: Bools) -> Ints:
        """The terms in which any of these covariates has a part."""
        in_surface = self.degrees[:, covariates].any(axis=1)
        return np.flatnonzero(np.concatenate([np.repeat(covariates, self.curve), in_surface]))

    def terms(self, z: Floats, knots: Floats, calendar: Calendar | None) -> tuple[Floats, Floats]:
        """A column for each term, and its ridge. Intricate terms count only once rows are many."""
        curves, surface = [], np.ones((len(self.degrees), len(z)))
        for column, own, degrees in zip(z.T, knots, self.degrees.T, strict=True):
            rank, size = _coordinates(column, own)
            curves.append(_cosines(np.cos(np.pi * rank), self.curve)[1:])
            used = np.flatnonzero(degrees)
            surface[used] *= _hermite(size)[degrees[used]]
        totals = self.degrees.sum(axis=1)
        totals[: len(knots)] -= 1  # The squares are simpler than the other products of two.
        orders = np.tile(np.arange(1, self.curve + 1), len(knots)) * len(knots)
        ridges = _RIDGE * np.concatenate([orders, np.searchsorted(totals, totals, side="right")])
        cycles = _cycles(calendar) if calendar else np.empty((0, len(z)))
        terms = np.concatenate([*curves, surface, cycles]).T
        return terms, np.concatenate([ridges, np.full(len(cycles), _CALENDAR_RIDGE)])


def _coordinates(column: Floats, knots: Floats) -> tuple[Floats, Floats]:
    """Its rank from 0 to 1, and its bounded distance from the middle."""
    distinct = np.unique(knots)
    unit = np.abs(distinct).max() or 1.0
    column, distinct = np.clip(column, distinct[0], distinct[-1]) / unit, distinct / unit
    rank = np.interp(column, distinct, (np.arange(len(distinct)) + 0.5) / len(distinct))
    inner = knots[1:-1] / unit
    return rank, np.tanh(ratio(column - inner.mean(), _SURFACE_REACH * inner.std()))


def _cosines(first: Floats, count: int) -> Floats:
    """√2·cos(k·t) for k from 0 to `count`, given cos(t)."""
    return np.asarray(np.sqrt(2) * np.polynomial.chebyshev.chebvander(first, count).T)


def _hermite(size: Floats) -> Floats:
    """Polynomials that are about orthonormal for a bell-shaped covariate."""
    degrees = np.arange(_MOST_DEGREE + 1)
    norms = np.sqrt(np.cumprod(np.maximum(degrees, 1)))[:, None]
    return np.asarray(
        np.polynomial.hermite_e.hermevander(_SURFACE_REACH * size, _MOST_DEGREE).T / norms
    )


def _cycles(calendar: Calendar) -> Floats:
    """Indicators of the month, weekday and day of the month; within days, of each hour of the
    week, and of each hour as the year turns."""
    levels = {
        code.name: code.levels[0, calendar.days] for code in calendar.codes if code.kind != "days"
    }
    month, weekday, day = (levels.get(name, 0 * calendar.days) for name in _CYCLES)
    lengths = _CYCLES.values()
    terms = [_marks(one, n) for one, n in zip((month, weekday, day), lengths, strict=True)]
    if len(calendar.time_of_day):
        hour = (24 * calendar.time_of_day / calendar.periods[2] + 1e-6).astype(np.int64) % 24
        hours, season = _marks(hour, 24), 2 * np.pi * (month + day / 31) / 12
        terms += [hours, _marks(24 * weekday + hour, 7 * 24)]
        terms += [hours * np.cos(season), hours * np.sin(season)]
    return np.concatenate(terms)


def _marks(levels: Ints, length: int) -> Floats:
    return np.asarray(levels == np.arange(length)[:, None], dtype=np.float64)
