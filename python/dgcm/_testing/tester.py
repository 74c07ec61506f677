"""The one object that answers hypotheses about a dataset."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Hypothesis, Sample, Series, Variable
from dgcm._errors import NoNoiseError, NoNoiseWarning, UntestableError, data_errors_as_untestable
from dgcm._regression.hints import Hinted
from dgcm._regression.regressions import Regressions, given_residuals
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
    """Why one of many hypotheses has no answer, and whether an option was the cause."""

    reason: str
    by_option: bool = False


class Summary(NamedTuple):
    """The little that is kept of each of many results, so that memory stays flat."""

    statistic: float
    pvalue: float
    correlation: float
    kind: str
    n_obs: int


class Tester:
    """Tests hypotheses on one dataset under one set of options, and shares their regressions.

    What happens when the data cannot answer depends only on how the question is put:

    ===============  ==========================  ===================  =====================
    Method           No noise in X or Y          Other faulty data    An impossible option
    ===============  ==========================  ===================  =====================
    `test`           raises                      raises               raises
    `answer`         p = 1, if a side has none   raises               raises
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
            settings.regressors, settings.standardize, settings.seed, self._budget
        )

    def variant(self, dataset: Dataset, settings: Settings) -> Tester:
        """A tester that runs as this one does."""
        return Tester(dataset, settings, self._n_jobs, self._progress, self._budget)

    def test(self, hypothesis: Hypothesis) -> IndependenceResult:
        return self._test(self.dataset.sample(hypothesis), regress=True)

    def answer(self, hypothesis: Hypothesis, regress: bool = True) -> IndependenceResult:
        """For a user who asked this one question. Unless `regress`, X and Y are residuals.

        A side without noise is independent of everything given Z. That is an answer, so a window
        in which a rare event never happened does not stop a pipeline.
        """
        sample = self.dataset.sample(hypothesis)
        try:
            return self._test(sample, regress)
        except NoNoiseError as error:
            if not any(_has_no_noise(side, error) for side in (sample.x, sample.y)):
                raise
            warnings.warn(str(error), NoNoiseWarning, stacklevel=_CALLER)
            return describe_no_noise(sample, self.settings, str(error))

    def test_if_noisy(self, hypothesis: Hypothesis) -> IndependenceResult | None:
        """For another library's search, to which None means independent: what Z determines is
        independent of everything given Z."""
        try:
            return self.test(hypothesis)
        except NoNoiseError:
            return None

    def summary(self, hypothesis: Hypothesis) -> Summary:
        result = self.test(hypothesis)
        pair = result.pairs[0]
        return Summary(result.statistic, result.pvalue, pair.correlation, pair.kind, result.n_obs)

    def pvalue_of_innovations(self, hypothesis: Hypothesis) -> float:
        """For a dataset of `innovations`, which are tested as they are."""
        residuals = given_residuals(self.dataset.sample(hypothesis), standardize=False)
        return self._outcome(linear_products(residuals)).pvalue

    def fit_of_y(self, hypothesis: Hypothesis) -> _core.Fit:
        """The sieve's fit of Y alone, in its own units."""
        sample = self.dataset.sample(hypothesis)
        return self._regressions.unscaled_fit(sample, [y.values for y in sample.y], pooled=1)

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

    def innovations(
        self, given: Mapping[int, Sequence[Variable]], label: str, whole: bool = True
    ) -> dict[int, Floats | Untestable]:
        """Each column's standardised sieve residual on its `given` and time, laid back on the
        dataset's rows, with NaN where it has none."""
        x, y = (one if isinstance(one, Hinted) else None for one in self.settings.regressors)
        settings = dataclasses.replace(self.settings, standardize=True, regressors=(x, y))
        jobs = [Hypothesis((Variable(column),), (), tuple(z)) for column, z in given.items()]
        outcomes = self.variant(self.dataset, settings).map(Tester._innovation, jobs, label, whole)
        return dict(zip(given, outcomes, strict=True))

    def _innovation(self, hypothesis: Hypothesis) -> Floats:
        sample = self.dataset.sample(hypothesis)
        series = np.full(len(self.dataset.clock.ticks), np.nan)
        series[sample.rows] = self._regressions.residuals(sample).x[0].values
        return series

    def _test(self, sample: Sample, regress: bool) -> IndependenceResult:
        if regress:
            residuals = self._regressions.residuals(sample)
        else:
            residuals = given_residuals(sample, self.settings.standardize)
        if self.settings.features == "nonlinear":
            products = nonlinear_products(residuals, sample, self._regressions)
        else:
            products = linear_products(residuals)
        return describe(sample, self.settings, residuals, products, self._outcome(products))

    @data_errors_as_untestable()
    def _outcome(self, products: Products) -> _core.Outcome:
        """Steps 3 to 10."""
        moments = _core.Moments(products.x, products.y, products.pairs())
        return moments.test(self._options, self._budget.runtime)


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
        except (UntestableError, _core.OptionError) as error:
            outcomes.append(Untestable(str(error), isinstance(error, _core.OptionError)))
    return outcomes


def _has_no_noise(side: list[Series], error: NoNoiseError) -> bool:
    blamed = [series.variable == error.variable for series in side]
    constant = [series.values.min() == series.values.max() for series in side]
    return all(blamed) or all(constant)
