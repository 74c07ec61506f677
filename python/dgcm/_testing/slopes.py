"""Questions about a slope, answered in the user's names and times."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dgcm import _core
from dgcm._aliases import Time
from dgcm._data.sample import Hypothesis, Sample, Variable, check_distinct
from dgcm._data.stamps import show
from dgcm._errors import UntestableError, data_errors_as_untestable
from dgcm._regression.hints import first_steps
from dgcm._regression.regressions import SlopeFit
from dgcm._results.effect import EffectResult, Response, SlopeCurve
from dgcm._results.stability import Regime, StabilityResult
from dgcm._testing.tester import Tester


def effect(tester: Tester, hypothesis: Hypothesis) -> EffectResult:
    sample = tester.dataset.sample(hypothesis)
    check_distinct(sample)
    return _effect(tester, sample, tester.slope_fit(sample))


def responses(tester: Tester, hypothesis: Hypothesis, horizons: Sequence[int]) -> EffectResult:
    """The `hypothesis` has the past in its Z, and the `horizons` increase."""
    (x,), (y,), z = hypothesis

    def sample_at(horizon: int) -> Sample:
        both = dict.fromkeys([Variable(y.column, y.lag - horizon), y])
        try:
            sample = tester.dataset.sample(Hypothesis((x,), tuple(both), z))
            sample.require_rows(_core.rows_needed(len(sample.z)))
        except UntestableError as error:
            raise UntestableError(f"at horizon {horizon}, {error}") from None
        return sample

    # The longest horizon has the fewest rows, so a call that must fail does so at once.
    sample_at(horizons[-1])
    fit_at = tester.response_fits(sample_at(0), horizons[-1])
    samples = zip(horizons, map(sample_at, horizons), strict=True)
    first, sample = next(samples)
    result = _effect(tester, sample, fit_at(first, sample), first)
    later = tuple(_response(tester, one, fit_at(step, one), step) for step, one in samples)
    name = tester.dataset.name(y)
    return replace(result, responses=result.responses + later, y_name=name, unforeseen=True)


@data_errors_as_untestable()
def stability(tester: Tester, hypothesis: Hypothesis, at: Time | None) -> StabilityResult:
    sample = tester.dataset.sample(hypothesis)
    check_distinct(sample)
    fit = tester.slope_fit(sample)
    step = None if at is None else int(first_steps("at", [at], sample.clock)[0])
    if step is not None and not fit.estimator.has_room_at(step):
        raise ValueError(
            f"at must leave {_core.MIN_ROWS} rows in which {sample.x[0].name!r} moves on each "
            f"side; got {show(at)}"
        )
    outcome = fit.estimator.stability(step, *tester.core)
    return _stability(sample, outcome, _effect(tester, sample, fit), named=at is not None)


@data_errors_as_untestable()
def _response(tester: Tester, sample: Sample, fit: SlopeFit, horizon: int) -> Response:
    slope = fit.estimator.estimate(*tester.core)
    return Response(horizon, slope.value, slope.interval, slope.error, sample.n_obs)


@data_errors_as_untestable()
def _effect(tester: Tester, sample: Sample, fit: SlopeFit, horizon: int = 0) -> EffectResult:
    curve = fit.estimator.curve(*tester.core)
    short = fit.estimator.short_run(*tester.core)
    columns = np.array([(slope.value, *slope.interval) for _, slope in curve]).T
    columns.flags.writeable = False
    times = sample.clock.distinct().times[np.array([step for step, _ in curve])]
    return EffectResult(
        responses=(_response(tester, sample, fit, horizon),),
        curve=SlopeCurve(times, *columns),
        short_run=short and Response(0, short.value, short.interval, short.error, sample.n_obs),
        alpha=tester.settings.alpha,
        x_name=sample.x[0].name,
        y_name=sample.y[0].name,
        z_names=sample.given,
        unforeseen=False,
        from_shocks=fit.estimator.from_shocks,
        findings=fit.findings,
        n_dropped=sample.n_dropped,
        n_units=len(sample.clock.unit_starts()) + 1,
        step=sample.lag_units.get(sample.y[0].column_name, sample.clock.unit),
    )


def _stability(
    sample: Sample, outcome: _core.Stability, effect: EffectResult, named: bool
) -> StabilityResult:
    times = sample.clock.distinct().times
    parts = list(zip(outcome.regimes, [(0, 0), *outcome.start_intervals], strict=True))
    steps = np.array([(start, stop - 1, *interval) for (start, stop, _), interval in parts])
    regimes = tuple(
        Regime(times[start], times[stop - 1], s.value, s.interval, s.error, (times[a], times[b]))
        for (start, stop, s), (a, b) in parts
    )
    return StabilityResult(
        statistic=outcome.statistic,
        pvalue=outcome.pvalue,
        critical_value=outcome.critical_value,
        reject=outcome.reject,
        alpha=effect.alpha,
        kind=outcome.kind,
        regimes=regimes,
        difference=outcome.difference.value,
        difference_interval=outcome.difference.interval,
        named=named,
        effect=effect,
        places=sample.clock.distinct().labels[steps],
    )
