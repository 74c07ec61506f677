"""The one door to regression: the core's sieve and the users' learners are behind it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats, Regressor
from dgcm._data.calendar import Calendar, calendar_of
from dgcm._data.clock import Clock
from dgcm._data.sample import (
    Sample,
    Series,
    Variable,
    constant_error,
    determined_error,
    side_by_side,
)
from dgcm._data.stamps import show
from dgcm._errors import NoNoiseError, data_errors_as_untestable
from dgcm._regression.findings import describe
from dgcm._regression.hints import Hinted, holidays, listed, specification
from dgcm._threads import Budget

# Values that the cache may hold on to: about 100 MB with their weights.
_CACHED_VALUES = 6_000_000
# A learner's residual this far below the spread of its target is rounding noise.
_ROUNDING = 1e-9


class Residuals(NamedTuple):
    """What steps 1 and 2 leave of each column of X and Y that has noise, by its position.

    `findings` is what they took out, in words, and `skipped` why the other columns have no noise.
    """

    x: dict[int, _core.Residual]
    y: dict[int, _core.Residual]
    findings: tuple[str, ...]
    skipped: tuple[NoNoiseError, ...]


class SlopeFit(NamedTuple):
    """What a slope is solved from, and what was taken out first, in words."""

    estimator: _core.Estimator
    findings: tuple[str, ...]


class _Key(NamedTuple):
    """A column of X or Y, and the identity of the learner that it went through."""

    variable: Variable
    in_y: bool
    learner: int


class Regressions:
    """Regresses samples of one dataset, and shares the work between those with the same Z."""

    def __init__(
        self,
        regressors: Sequence[Regressor | None],
        standardize: bool,
        seed: int,
        budget: Budget,
        clock: Clock,
    ) -> None:
        """`regressors` are those of X and of Y, and `clock` is the dataset's."""
        self._clock = clock
        candidates: Sequence[object] = regressors
        self._hints = [one for one in candidates if isinstance(one, Hinted)]
        self._learners = [None if isinstance(one, Hinted) else one for one in regressors]
        self._standardize, self._seed, self._budget = standardize, seed, budget
        self._forget()

    @property
    def has_learners(self) -> bool:
        return any(learner is not None for learner in self._learners)

    def _forget(self) -> None:
        self._prepared: dict[Hashable, tuple[_core.Regression, Calendar | None]] = {}
        self._selections: dict[Hashable, _core.Selection] = {}
        self._learnt: dict[Hashable, Floats] = {}
        self._held = 0

    @data_errors_as_untestable()
    def residuals(self, sample: Sample) -> Residuals:
        """A learner's residuals also go through the sieve when they are standardised: dividing
        by a local scale is safe only after a fit that is weighted by it. In a panel they always do,
        since a learner knows no units."""
        self._make_ready(sample)
        tested, split = [*sample.x, *sample.y], len(sample.x)
        learners = [self._learners[i >= split] for i in range(len(tested))]
        columns = [self._learn(one, sample, s) for one, s in zip(learners, tested, strict=True)]
        fitted, words = {}, tuple[str, ...]()
        in_panel = bool(sample.clock.unit_starts())
        standard = self._standardize or in_panel
        if sieved := [i for i, one in enumerate(learners) if one is None or standard]:
            if in_panel:
                lags = [series.steps_back for series in tested]
                fit, calendar = self._panel_fit(sample, columns, split, lags, self._standardize)
            else:
                keyed = {
                    _Key(tested[i].variable, i >= split, id(learners[i])): columns[i]
                    for i in sieved
                }
                fit, calendar = self._sieve(sample, keyed)
            fitted = dict(zip(sieved, fit.residuals, strict=True))
            words = _in_words(fit.findings, sample, calendar)

        left = [
            fitted[i] if i in fitted else _core.Residual.given(c, False)
            for i, c in enumerate(columns)
        ]
        return _with_noise(sample, left, words)

    @data_errors_as_untestable()
    def slope_fit(self, sample: Sample) -> SlopeFit:
        """For the slope of the sample's one Y on its one X."""
        problem, calendar = self._slope_problem(sample)
        return _slope_fit(problem.at_once(self._budget.runtime), sample, calendar)

    @data_errors_as_untestable()
    def response_fits(
        self, sample: Sample, rows: int, longest: int
    ) -> Callable[[int, Sample], SlopeFit]:
        """Takes a horizon, and a sample of some of these rows whose first Y is that much later.

        `rows` counts those of the dataset.
        """
        (problem, calendar), runtime = self._slope_problem(sample), self._budget.runtime
        if (responses := problem.responses(longest, runtime)) is None:
            raise determined_error(sample.x[0], sample)

        @data_errors_as_untestable()
        def fit(horizon: int, own: Sample) -> SlopeFit:
            if _is_constant(own.y[0].values):
                raise constant_error(own.y[0])
            later = np.full(rows, np.nan)
            later[own.rows] = self._learn(self._learners[1], own, own.y[0])
            later = later[sample.rows]
            return _slope_fit(responses.at(horizon, later, runtime), sample, calendar)

        return fit

    def _slope_problem(self, sample: Sample) -> tuple[_core.SlopeProblem, Calendar | None]:
        self._make_ready(sample)
        pair, clock = [*sample.x, *sample.y], sample.clock
        for series in pair:
            if _is_constant(series.values):
                raise constant_error(series)
        columns = [self._learn(one, sample, s) for one, s in zip(self._learners, pair, strict=True)]
        calendar = self._calendar(clock)
        problem = _core.SlopeProblem(
            side_by_side(columns + [series.values for series in sample.z], sample.n_obs),
            [series.steps_back for series in pair + sample.z],
            _timeline(clock, calendar),
            specification(self._hints, clock, whole=self._clock),
            self._standardize,
        )
        return problem, calendar

    def _make_ready(self, sample: Sample) -> None:
        hinted = [2 * len(listed(one.periods)) + len(listed(one.breaks)) for one in self._hints]
        sample.require_rows(_core.rows_needed(len(sample.z) + max(hinted, default=0)))
        if self._held > _CACHED_VALUES:
            self._forget()

    @data_errors_as_untestable()
    def past(self, sample: Sample, least: int) -> _core.Past:
        """How many lags of Y and of Z foretell Y, from `least` up."""
        clock, columns = sample.clock, [series.values for series in (*sample.y, *sample.z)]
        return _core.Past(
            side_by_side(columns, sample.n_obs),
            len(sample.y),
            _timeline(clock, self._calendar(clock), clock.run_starts()),
            least,
            specification(self._hints, clock, whole=self._clock),
            self._budget.runtime,
        )

    @data_errors_as_untestable()
    def unscaled_fit(
        self, sample: Sample, columns: Sequence[Floats], of: Sequence[Series]
    ) -> _core.Fit:
        """The sieve's fit on the sample's Z and time, in their own units, of `columns` that were
        made `of` its X and Y."""
        if sample.clock.unit_starts():
            split, lags = sum(one in sample.x for one in of), [one.steps_back for one in of]
            return self._panel_fit(sample, columns, split, lags, standardize=False)[0]
        runtime = self._budget.runtime
        regression, _ = self._prepare(sample, standardize=False)
        return regression.fit(
            regression.select(columns, range(len(columns)), len(columns), runtime), runtime
        )

    def _calendar(self, clock: Clock) -> Calendar | None:
        if not clock.panel:
            return calendar_of(clock, holidays(self._hints, clock))
        calendar = self._calendar(clock.panel.periods)
        return calendar and calendar.take(clock.panel.period)

    def _panel_fit(
        self,
        sample: Sample,
        columns: Sequence[Floats],
        split: int,
        lags: list[int],
        standardize: bool,
    ) -> tuple[_core.Fit, Calendar | None]:
        clock, calendar = sample.clock, self._calendar(sample.clock)
        fit = _core.fit_panel(
            side_by_side(columns, sample.n_obs),
            split,
            sample.z_matrix(),
            lags + [series.steps_back for series in sample.z],
            _timeline(clock, calendar),
            specification(self._hints, clock, whole=self._clock),
            standardize,
            self._budget.runtime,
        )
        return fit, calendar

    def _prepare(
        self, sample: Sample, standardize: bool
    ) -> tuple[_core.Regression, Calendar | None]:
        z, clock = sample.z_matrix(), sample.clock
        calendar, told = self._calendar(clock), specification(self._hints, clock, whole=self._clock)
        return _prepare(z, clock, calendar, told, standardize, self._budget.runtime), calendar

    def _learn(self, learner: Regressor | None, sample: Sample, series: Series) -> Floats:
        if learner is None or not np.ptp(series.values):
            return series.values
        key = sample.design_key(), series.variable, id(learner)
        if key not in self._learnt:
            from dgcm._regression.learners import learner_residual

            residual = learner_residual(learner, sample, series, self._seed, self._budget)
            if np.ptp(residual) <= _ROUNDING * np.ptp(series.values):
                residual = np.zeros_like(residual)
            self._learnt[key] = residual
            self._held += sample.n_obs
        return self._learnt[key]

    def _sieve(
        self, sample: Sample, columns: dict[_Key, Floats]
    ) -> tuple[_core.Fit, Calendar | None]:
        design, runtime = sample.design_key(), self._budget.runtime
        if design not in self._prepared:
            self._prepared[design] = self._prepare(sample, self._standardize)
            self._held += sample.n_obs * (len(sample.z) + 2)
        regression, calendar = self._prepared[design]
        # The lags of one series on one side are selected together, since the nearest leads.
        groups: dict[Hashable, list[_Key]] = {}
        for key in sorted(columns, key=lambda key: abs(key.variable.lag)):
            groups.setdefault((key.variable.column, key.in_y), []).append(key)
        cached = {
            key: (design, key.variable, key.learner, group[0].variable, len(groups))
            for group in groups.values()
            for key in group
        }
        new: list[_Key] = []
        leaders: list[int] = []
        for group in groups.values():
            if any(cached[key] not in self._selections for key in group):
                leaders += [len(new)] * len(group)
                new += group
        if new:
            selections = regression.select(
                [columns[key] for key in new], leaders, len(groups), runtime
            )
            self._selections.update(zip(map(cached.get, new), selections, strict=True))
            self._held += sample.n_obs * len(new)
        return regression.fit([self._selections[cached[key]] for key in columns], runtime), calendar


@data_errors_as_untestable()
def given_residuals(sample: Sample, standardize: bool) -> Residuals:
    """X and Y as the residuals of a regression that was made elsewhere."""
    sample.require_rows(_core.MIN_ROWS)
    tested = *sample.x, *sample.y
    timeline = _timeline(sample.clock, None) if sample.clock.panel else None
    return _with_noise(
        sample, [_core.Residual.given(one.values, standardize, timeline) for one in tested]
    )


def _with_noise(
    sample: Sample, left: Sequence[_core.Residual | _core.NoNoise], findings: tuple[str, ...] = ()
) -> Residuals:
    """`left` is of X and then Y. Raises if no column of a side has noise."""
    sides, skipped = [], []
    for members, residuals in (sample.x, left[: len(sample.x)]), (sample.y, left[len(sample.x) :]):
        sides.append({i: one for i, one in enumerate(residuals) if isinstance(one, _core.Residual)})
        errors = [
            constant_error(series)
            if _is_constant(series.values)
            else determined_error(series, sample)
            for i, series in enumerate(members)
            if i not in sides[-1]
        ]
        if errors and not sides[-1]:
            raise errors[0]
        skipped += errors
    return Residuals(sides[0], sides[1], findings, tuple(skipped))


def _is_constant(values: Floats) -> bool:
    """Up to rounding, as the core sees it."""
    return _core.Residual.given(values, True) == _core.NoNoise.CONSTANT


@data_errors_as_untestable()
def fit_each(
    columns: Sequence[Floats],
    z: Floats,
    clock: Clock,
    hints: Sequence[Hinted] = (),
    standardize: bool = True,
    calendar: Calendar | None = None,
) -> list[_core.Fit]:
    """For prediction: each column fitted on the terms that it selects alone."""
    runtime, told = _core.Runtime(1), specification(hints, clock, for_test=False)
    regression = _prepare(z, clock, calendar, told, standardize, runtime)
    return [
        regression.fit([one], runtime)
        for one in regression.select(columns, range(len(columns)), 1, runtime)
    ]


@data_errors_as_untestable()
def fit_together(
    columns: Sequence[Floats], z: Floats, clock: Clock, calendar: Calendar | None, for_test: bool
) -> _core.Fit:
    """Every column fitted on the terms that any selects: as in a test, or else for prediction.

    The effects of many codes stay in, since the model has no terms to show for them.
    """
    runtime, told = _core.Runtime(1), specification((), clock, for_test, without=["codes"])
    regression = _prepare(z, clock, calendar, told, for_test, runtime)
    selections = regression.select(columns, range(len(columns)), len(columns), runtime)
    return regression.fit(selections, runtime)


@data_errors_as_untestable()
def terms_of(model: _core.Model, z: Floats, ticks: Floats, calendar: Calendar | None) -> Floats:
    """A column for each term of the model."""
    return model.terms(z, ticks, _for_core(calendar), _core.Runtime(1)).reshape(-1, len(ticks)).T


@data_errors_as_untestable()
def predict(
    model: _core.Model, z: Floats, ticks: Floats, calendar: Calendar | None = None
) -> Floats:
    """`calendar` and that of the fit must be parts of one."""
    return model.predict(z, ticks, _for_core(calendar), _core.Runtime(1))


def _prepare(
    z: Floats,
    clock: Clock,
    calendar: Calendar | None,
    told: _core.Specification,
    standardize: bool,
    runtime: _core.Runtime,
) -> _core.Regression:
    return _core.Regression(z, _timeline(clock, calendar), told, standardize, runtime)


def _timeline(
    clock: Clock, calendar: Calendar | None, starts: list[int] | None = None
) -> _core.Timeline:
    starts = clock.segment_starts() if starts is None else starts
    return _core.Timeline(clock.ticks, starts, _for_core(calendar), clock.unit_starts())


def _for_core(calendar: Calendar | None) -> _core.Calendar | None:
    return None if calendar is None else _core.Calendar(**vars(calendar))


def _slope_fit(
    found: _core.Estimator | None, sample: Sample, calendar: Calendar | None
) -> SlopeFit:
    if found is None:
        raise determined_error(sample.x[0], sample)
    return SlopeFit(found, _in_words(found.findings, sample, calendar))


def _in_words(
    findings: Sequence[_core.Finding], sample: Sample, calendar: Calendar | None
) -> tuple[str, ...]:
    names = [z.name for z in sample.z]
    return describe(findings, names, lambda tick: _when(sample.clock, tick), calendar)


def _when(clock: Clock, tick: float) -> str:
    clock = clock.distinct()
    row = min(int(np.searchsorted(clock.ticks, tick - 1e-6)), len(clock.ticks) - 1)
    return "row " * (not clock.stamped) + show(clock.labels[row])
