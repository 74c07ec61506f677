"""Feature selection by conditional independence."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dgcm._aliases import (
    Bools,
    Correction,
    Entities,
    Features,
    Floats,
    Regressors,
    Seed,
    Statistic,
    Window,
)
from dgcm._checks import checked_float, checks_keywords
from dgcm._data.dataset import Dataset
from dgcm._data.frames import in_order_of
from dgcm._data.keys import time_and_entity
from dgcm._data.names import distinct_names
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._errors import UntestableError
from dgcm._methods.stepwise import choose_columns
from dgcm._storage import Stored
from dgcm._testing.corrections import DEFAULT_CORRECTION, adjust, checked_correction
from dgcm._testing.settings import DEFAULT, checked_settings
from dgcm._testing.tester import Tester, Untestable

MAX_FEATURES = 2000
_MOST_GIVEN = 25
_ROWS_PER_GIVEN = 10
# The squared t-statistic that earns a place among the given columns, when not all fit.
_RELEVANT = 4.0
_GAPPY = 0.2


class ConditionalSelector(Stored, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that still inform the target given the other columns and time.

    Rows must be in time order, or have a date index. Columns that only share the target's trend
    or season are dropped. With more than 25 other columns, or one for every 10 rows, a column is
    tested given those that best predict it or the target.

    Parameters
    ----------
    alpha, correction
        The error rate and how it is controlled; by default a false discovery rate of 5%.
    copy_correlation
        Columns that correlate this much, trends and seasons aside, are near-copies. They are not
        conditioned on each other, so they are kept or dropped on their own merits.
    regressor, statistic, norm, window, standardize, features, n_resamples, rng, n_jobs
        As in `independence_test`.

    Attributes
    ----------
    pvalues_, adjusted_pvalues_ : ndarray
        One for each column; 1 for a column that could not be tested.
    untested_ : dict
        The reason for each such column, by position.
    """

    _kind = "ConditionalSelector"

    @checks_keywords
    def __init__(
        self,
        alpha: float = DEFAULT.alpha,
        *,
        correction: Correction = DEFAULT_CORRECTION,
        copy_correlation: float = 0.9,
        regressor: Regressors = DEFAULT.regressor,
        statistic: Statistic = DEFAULT.statistic,
        norm: float = DEFAULT.norm,
        window: Window = DEFAULT.window,
        standardize: bool = DEFAULT.standardize,
        features: Features = DEFAULT.features,
        n_resamples: int = DEFAULT.n_resamples,
        rng: Seed = DEFAULT.rng,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.correction = correction
        self.copy_correlation = copy_correlation
        self.regressor = regressor
        self.statistic = statistic
        self.norm = norm
        self.window = window
        self.standardize = standardize
        self.features = features
        self.n_resamples = n_resamples
        self.rng = rng
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, entity: Entities | None = None) -> Self:
        """Tests each column against `y`. A test drops the rows on which it lacks a column.

        In a panel, `entity` is a level of the index or each row's unit.
        """
        method = checked_correction(self.correction)
        if not 0 < checked_float("copy_correlation", self.copy_correlation) <= 1:
            raise ValueError(
                f"copy_correlation must be above 0 and at most 1, got {self.copy_correlation}"
            )
        tester = self._tester(X, y, entity)
        target = self.n_features_in_
        found = tester.innovations(dict.fromkeys(range(target + 1), ()), "Detrending")
        outcomes: dict[int, Any] = {
            j: one for j, one in found.items() if isinstance(one, Untestable)
        }
        anomalies = {
            j: np.nan_to_num(one) for j, one in found.items() if not isinstance(one, Untestable)
        }
        if target in outcomes:
            outcomes = dict.fromkeys(range(target), outcomes[target])
        else:
            hypotheses = _hypotheses(tester.dataset, anomalies, self.copy_correlation)
            outcomes.update(
                zip(anomalies, tester.map(Tester.summary, hypotheses, "Testing"), strict=False)
            )

        self.untested_ = {
            j: one.reason for j, one in sorted(outcomes.items()) if isinstance(one, Untestable)
        }
        tested = [j for j in range(target) if j not in self.untested_]
        if not tested:
            warnings.warn(f"no column could be tested: {self.untested_[0]}", stacklevel=2)
        self.pvalues_, self.adjusted_pvalues_ = np.ones(target), np.ones(target)
        self.pvalues_[tested] = [outcomes[j].pvalue for j in tested]
        self.adjusted_pvalues_[tested] = adjust(self.pvalues_[tested], method)
        return self

    def _tester(self, X: ArrayLike, y: ArrayLike, entity: Entities | None) -> Tester:
        """On a dataset of the columns of X, then y."""
        own = "correction", "copy_correlation", "n_jobs"
        settings = checked_settings(
            **{k: v for k, v in self.get_params(deep=False).items() if k not in own}
        )
        values, target = validate_data(
            self,
            X,
            in_order_of(X, y),
            dtype=np.float64,
            y_numeric=True,
            ensure_all_finite="allow-nan",
        )
        if values.shape[1] > MAX_FEATURES:
            raise ValueError(f"X has {values.shape[1]} columns, past the limit of {MAX_FEATURES}")
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        names = distinct_names(names)
        reader = Reader(dict(zip(names, values.T, strict=True)), *time_and_entity(X, entity))
        reader.variables(list(names), "X")
        reader.variables(np.asarray(target, dtype=np.float64), "y")
        dataset = reader.dataset()
        # Left out, such a column would be dropped unseen, and its neighbours kept in its place.
        for column in dataset.columns.values():
            if fault := column.problem or column.wild:
                raise UntestableError(fault)
        return Tester(dataset, settings, self.n_jobs)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.asarray(self.adjusted_pvalues_ <= self.alpha)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _hypotheses(
    dataset: Dataset, anomalies: dict[int, Floats], copy_correlation: float
) -> list[Hypothesis]:
    """One for each column of `anomalies` but the last, which is the target."""
    variables, values = [Variable(j) for j in anomalies], np.array(list(anomalies.values()))
    gram, (target, rows) = values @ values.T, (len(values) - 1, values.shape[1])
    raw = np.array([dataset.columns[j].values for j in anomalies])[:target]
    copies = gram**2 >= copy_correlation**2 * np.outer(gram.diagonal(), gram.diagonal())
    copies = copies[:target, :target] | _in_one_identity(raw)
    # A gappy column costs every test that is given it its rows, so it has to earn that.
    gappy = np.isnan(raw).mean(axis=1) > _GAPPY
    most = max(2, min(_MOST_GIVEN, rows // _ROWS_PER_GIVEN))
    hypotheses = []
    for column in range(target):
        others = [other for other in range(target) if other != column and not copies[column, other]]
        given = [other for other in others if not gappy[other]]
        if len(given) > most or len(given) < len(others):
            bars = np.full(len(gram), np.inf)
            bars[others] = _RELEVANT * (1 + 2 * gappy[others])
            chosen = choose_columns(gram, target, rows, bars, 2 * most // 3)
            chosen = choose_columns(gram, column, rows, 2 * bars, most - len(chosen), chosen)
            given = chosen if len(given) > most else list({*given, *chosen})
        z = tuple(variables[other] for other in sorted(given))
        hypotheses.append(Hypothesis((variables[column],), (variables[target],), z))
    return hypotheses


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
