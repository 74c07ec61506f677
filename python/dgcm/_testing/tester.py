"""The one object that answers hypotheses about a dataset."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple, TypeVar

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Hypothesis, Sample, Variable, check_distinct
from dgcm._errors import NoNoiseError, NoNoiseWarning, UntestableError, data_errors_as_untestable
from dgcm._regression.hints import Hinted
from dgcm._regression.regressions import Regressions, SlopeFit, given_residuals
from dgcm._results.independence import IndependenceResult
from dgcm._testing.describe import describe, describe_no_noise
from dgcm._testing.parallel import run_in_batches
from dgcm._testing.products import Products, linear_products, nonlinear_products
from dgcm._testing.settings import Settings
from dgcm._threads import Budget, thread_count

T = TypeVar("T")

MAX_HYPOTHESES = 1_000_000
# Up through the public function and the check of its keywords, to the user's line.
_CALLER = 4


class Untestable(NamedTuple):
    """Why one of many hypotheses has no answer, and whether an option or a size was the cause."""

    reason: str
    by_option: bool = False


class Summary(NamedTuple):
    """The little that is kept of each of many results, so that memory stays flat."""

    statistic: float
    pvalue: float
    correlation: float
    kind: str
    n_obs: int
    confidence_interval: tuple[float, float]
    lag: int

    @classmethod
    def of(cls, result: IndependenceResult) -> Summary:
        pair, numbers = result.pairs[0], (result.statistic, result.pvalue)
        lag = pair.x_lag - pair.y_lag
        return cls(
            *numbers, pair.correlation, pair.kind, result.n_obs, pair.confidence_interval, lag
        )


class Anomaly(NamedTuple):
    """A column less its trend and seasons, and its local scale. Both lie on the dataset's rows,
    with NaN where it has no value."""

    values: Floats
    scale: Floats


class Null(Enum):
    """What a hypothesis says of the residuals of X and Y."""

    SAME_TIME = "they are uncorrelated at the same time"
    GRANGER = "nothing in the past foretells Y's, and X is in the past"
    GRANGER_RANKED = "likewise, and short lags count for more"
    NO_PATH = "no shock of X so far reaches Y's, though the products may have memory"


class Tester:
    """Tests hypotheses on one dataset under one set of options, and shares their regressions.

    A column without noise is left out, if its side has others. Beyond that, what happens when the
    data cannot answer depends only on how the question is put:

    ===============  ==========================  ===================  =====================
    Method           No noise in X or Y          Other faulty data    An impossible option
    ===============  ==========================  ===================  =====================
    `test`           raises                      raises               raises
    `answer`         p = 1, with a warning       raises               raises
    `test_if_noisy`  None                        raises               raises
    `map`            `Untestable`                `Untestable`         raises if none answer
    ===============  ==========================  ===================  =====================
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        n_jobs: int | None,
        progress: bool | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.dataset, self.settings = dataset, settings
        self._n_jobs, self._progress = n_jobs, progress
        self._budget = budget or Budget(thread_count(n_jobs))
        self._options = settings.for_core()
        self._regressions = Regressions(
            settings.regressors, settings.standardize, settings.seed, self._budget, dataset.clock
        )
        self._pasts: dict[tuple[Hypothesis, int], _core.Past] = {}

    @property
    def core(self) -> tuple[_core.Options, _core.Runtime]:
        """What the core's steps after the regression run under."""
        return self._options, self._budget.runtime

    def slope_fit(self, sample: Sample) -> SlopeFit:
        return self._regressions.slope_fit(sample)

    def response_fits(self, sample: Sample, longest: int) -> Callable[[int, Sample], SlopeFit]:
        return self._regressions.response_fits(sample, len(self.dataset.clock.ticks), longest)

    def variant(self, dataset: Dataset, settings: Settings) -> Tester:
        """A tester that runs as this one does."""
        return Tester(dataset, settings, self._n_jobs, self._progress, self._budget)

    def test(self, hypothesis: Hypothesis, null: Null = Null.SAME_TIME) -> IndependenceResult:
        return self._test(self.dataset.sample(hypothesis), regress=True, null=null)

    def answer(
        self, hypothesis: Hypothesis, regress: bool = True, null: Null = Null.SAME_TIME
    ) -> IndependenceResult:
        """For a user who asked this one question. Unless `regress`, X and Y are residuals.

        A side without noise is independent of everything given Z. That is an answer, so a window
        in which a rare event never happened does not stop a pipeline.
        """
        sample = self.dataset.sample(hypothesis)
        try:
            result = self._test(sample, regress, null)
        except NoNoiseError as error:
            # One series on two sides is a slip, not a property of the data.
            if error.variable is None:
                raise
            result = describe_no_noise(sample, self.settings, str(error))
        if result.note:
            warnings.warn(result.note, NoNoiseWarning, stacklevel=_CALLER)
        return result

    def past(
        self, effects: Sequence[Variable], controls: Sequence[Variable], least: int
    ) -> _core.Past:
        """How much of the past a Granger test has to condition on, from `least` lags up."""
        known = tuple(Variable(column, max(lag, 0)) for column, lag in controls)
        key = Hypothesis((), tuple(effects), known), least
        if key not in self._pasts:
            sample = self.dataset.sample(key[0])
            sample.require_rows(_core.rows_needed(0))
            self._pasts[key] = self._regressions.past(sample, least)
        return self._pasts[key]

    def test_if_noisy(
        self, hypothesis: Hypothesis, null: Null = Null.SAME_TIME
    ) -> IndependenceResult | None:
        """For another library's search, to which None means independent: what Z determines is
        independent of everything given Z."""
        try:
            return self.test(hypothesis, null)
        except NoNoiseError:
            return None

    def summary(self, hypothesis: Hypothesis) -> Summary:
        return Summary.of(self.test(hypothesis))

    def fit_of_y(self, hypothesis: Hypothesis) -> _core.Fit:
        """The sieve's fit of Y alone, in its own units."""
        sample = self.dataset.sample(hypothesis)
        return self._regressions.unscaled_fit(sample, [y.values for y in sample.y], sample.y)

    def map(
        self,
        task: Callable[[Tester, Hypothesis], T],
        hypotheses: Sequence[Hypothesis],
        label: str,
        whole: bool = True,
    ) -> list[T | Untestable]:
        """`task`, such as `Tester.summary`, on each hypothesis, in parallel.

        An option may be impossible only for a short sample, like a long window. It is the user's
        error if nothing could be answered, provided that these are the `whole` of the question.
        """

        def job_for(batch: list[int]) -> Callable[[Budget], list[T | Untestable]]:
            members = [hypotheses[index] for index in batch]
            dataset = self.dataset.subset(members)
            return functools.partial(_run_batch, task, members, dataset, self.settings)

        keys = [hypothesis.z for hypothesis in hypotheses]
        learners = self._regressions.has_learners
        outcomes = run_in_batches(job_for, keys, self._n_jobs, label, self._progress, learners)
        failures = [outcome for outcome in outcomes if isinstance(outcome, Untestable)]
        refusals = [failure.reason for failure in failures if failure.by_option]
        if whole and refusals and len(failures) == len(outcomes):
            raise _core.OptionError(refusals[0])
        return outcomes

    def anomalies(self, columns: Sequence[int]) -> dict[int, Anomaly | Untestable]:
        """What the sieve leaves of each column given time alone."""
        x, y = (one if isinstance(one, Hinted) else None for one in self.settings.regressors)
        settings = dataclasses.replace(self.settings, standardize=True, regressors=(x, y))
        jobs = [Hypothesis((Variable(column),), ()) for column in columns]
        outcomes = self.variant(self.dataset, settings).map(Tester._anomaly, jobs, "Detrending")
        return dict(zip(columns, outcomes, strict=True))

    def _anomaly(self, hypothesis: Hypothesis) -> Anomaly:
        sample = self.dataset.sample(hypothesis)
        residual = self._regressions.residuals(sample).x[0]
        if self.settings.window != "auto":
            # A window that this column cannot take is refused, even if no test comes to need it.
            self._outcome(Products([residual], [residual], [0], [0]))
        both = np.full((2, len(self.dataset.clock.ticks)), np.nan)
        both[:, sample.rows] = (
            residual.unscaled,
            residual.with_values(np.ones(sample.n_obs)).unscaled,
        )
        return Anomaly(*both)

    def _test(
        self, sample: Sample, regress: bool, null: Null = Null.SAME_TIME
    ) -> IndependenceResult:
        # In a Granger test, the effect may well be a late copy of the cause.
        if regress and null in (Null.SAME_TIME, Null.NO_PATH):
            check_distinct(sample)
        if regress:
            residuals = self._regressions.residuals(sample)
        else:
            residuals = given_residuals(sample, self.settings.standardize)
        if self.settings.features == "nonlinear":
            # The size of a residual can be foretold even where its sign cannot.
            products = nonlinear_products(residuals, sample, self._regressions)
            outcome = self._outcome(products)
        else:
            products = linear_products(residuals)
            lags = [max(sample.x[column].variable.lag, 1) for column in products.x_columns]
            ranked_lags = lags if null is Null.GRANGER_RANKED else None
            outcome = self._outcome(products, null, ranked_lags)
        return describe(sample, self.settings, residuals, products, outcome)

    @data_errors_as_untestable()
    def _outcome(
        self, products: Products, null: Null = Null.SAME_TIME, ranked_lags: list[int] | None = None
    ) -> _core.Outcome:
        """Steps 3 to 10."""
        moments = _core.Moments(
            products.x,
            products.y,
            products.pairs(),
            unpredictable=null in (Null.GRANGER, Null.GRANGER_RANKED),
            no_path=null is Null.NO_PATH,
            ranked_lags=ranked_lags,
        )
        return moments.test(*self.core)


def check_count(count: int) -> None:
    if count > MAX_HYPOTHESES:
        raise ValueError(f"{count:,} hypotheses exceed the limit of {MAX_HYPOTHESES:,}")


def _run_batch(
    task: Callable[[Tester, Hypothesis], T],
    hypotheses: Sequence[Hypothesis],
    dataset: Dataset,
    settings: Settings,
    budget: Budget,
) -> list[T | Untestable]:
    tester = Tester(dataset, settings, budget.threads, budget=budget)
    outcomes: list[T | Untestable] = []
    for hypothesis in hypotheses:
        budget.checkpoint()
        try:
            outcomes.append(task(tester, hypothesis))
        except (UntestableError, _core.OptionError, _core.LimitError) as error:
            outcomes.append(Untestable(str(error), not isinstance(error, UntestableError)))
    return outcomes
