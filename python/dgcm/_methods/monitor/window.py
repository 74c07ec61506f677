"""The sieve's fit of the recent rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dgcm import _core
from dgcm._aliases import Bools, Floats, Ints
from dgcm._data.calendar import Calendar, calendar_of
from dgcm._data.clock import Clock
from dgcm._data.stamps import Stamps
from dgcm._methods.monitor.rows import Rows
from dgcm._methods.monitor.spikes import capped, rare_events, ratio, tamed
from dgcm._regression.regressions import fit_together, predict, terms_of

# How far a value may stray, in units of its column's own large strays. Leaving out a row for its
# Z cannot make a link, so that fence is the nearer.
_TESTED_REACH = 8.0
_COVARIATE_REACH = 3.0


@dataclass(frozen=True, eq=False)
class Sieved:
    """The usable `rows` of a window, of which the first `trained` were fitted.

    `values` and `errors` are of X and Y. `terms` are those that the sieve chose. Errors of
    predictions are in the data's own units once they are multiplied by `unit`.
    """

    rows: Ints
    trained: int
    values: Floats
    z: Floats
    calendar: Calendar | None
    terms: Floats
    errors: Floats
    unit: Floats | float = 1.0


def sieve(window: Rows, tested: int, predict_from: int | None) -> Sieved:
    """Fits all rows as a test does. Given `predict_from`, it fits only the rows before that one,
    and ignores their order."""
    values = tamed(window.values[:, :tested], _TESTED_REACH)
    z = tamed(window.values[:, tested:], _COVARIATE_REACH)
    known = len(window) if predict_from is None else predict_from
    rows, clock = _usable(window, (z == window.values[:, tested:]).all(axis=1), known, z.shape[1])
    sieved = _fitted(rows, values[rows], z[rows], clock, predict_from)
    if predict_from is None:
        return replace(sieved, errors=capped(sieved.errors))
    # This fit has no weights, so a spike that only its errors show would still bend it.
    wild = (tamed(sieved.errors, _TESTED_REACH) != sieved.errors) & ~rare_events(sieved.values)
    kept = ~wild.any(axis=1) | (rows >= known)
    if not kept.all() and kept[: sieved.trained].sum() >= _core.rows_needed(z.shape[1]):
        rows, clock = rows[kept], clock.take(kept)
        sieved = _fitted(rows, values[rows], z[rows], clock, predict_from)
    # A large error may yet be the effect of a code, so it is capped only once that is removed.
    unit = np.hypot.reduce(sieved.errors[: sieved.trained]) / np.sqrt(sieved.trained)
    return replace(sieved, errors=ratio(sieved.errors, unit), unit=unit)


def _fitted(
    rows: Ints, values: Floats, z: Floats, clock: Clock, predict_from: int | None
) -> Sieved:
    calendar = calendar_of(clock)
    if predict_from is None:
        trained, ticks, dated = len(rows), clock.ticks, calendar
        fit = fit_together(list(values.T), z, clock, dated, for_test=True)
    else:
        trained, ticks, dated = int(np.searchsorted(rows, predict_from)), np.zeros(len(rows)), None
        timeless = Clock(ticks[:trained], rows[:trained], stamped=False)
        fit = fit_together(list(values[:trained].T), z[:trained], timeless, dated, for_test=False)

    errors, terms = np.zeros_like(values), np.ones((len(rows), 1))
    fitted = enumerate(zip(fit.models, fit.residuals, strict=True))
    noisy = [(i, model, left) for i, (model, left) in fitted if isinstance(left, _core.Residual)]
    for column, model, left in noisy:
        errors[:, column] = (
            left.values if predict_from is None else values[:, column] - predict(model, z, ticks)
        )
    if noisy:
        terms = terms_of(noisy[0][1], z, ticks, dated)
    return Sieved(rows, trained, values, z, calendar, terms, np.nan_to_num(errors))


def memory_of(errors: Floats) -> Floats:
    """The autocorrelation of each column."""
    return ratio(np.sum(errors[1:] * errors[:-1], axis=0), np.sum(errors**2, axis=0))


def whitened(values: Floats, memory: Floats) -> Floats:
    """Without what each row keeps of the one before, under an autoregression of order one."""
    return np.vstack([np.sqrt(1 - memory**2) * values[:1], values[1:] - memory * values[:-1]])


def is_shared(scores: Floats, least: float) -> bool:
    """Whether a misfit shows in two columns, by their standard scores. One alone makes no link."""
    return bool(np.sort(scores)[-2] > least + np.log(len(scores) / 2) / 2)


def _usable(window: Rows, ordinary: Bools, known: int, covariates: int) -> tuple[Ints, Clock]:
    """The `ordinary` rows and their clock. If most have dates, those without are left out too."""
    least = max(known // 2, _core.rows_needed(covariates))
    dated = ~np.isnat(window.dates[:, 0])
    # Dates are held to the microsecond, and a clock needs them distinct.
    dated[1:] &= window.dates[1:, 0] != window.dates[:-1, 0]
    for usable in dated & ordinary, dated:
        if usable[:known].sum() >= least:
            instants, labels = window.dates[usable].T
            return np.flatnonzero(usable), Clock.of_stamps(Stamps("time", instants, labels))
    rows = np.flatnonzero(ordinary | (ordinary[:known].sum() < least))
    return rows, Clock.of_rows(len(window)).take(rows)
