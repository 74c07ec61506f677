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
    Array,
    Bools,
    Correction,
    Entities,
    Features,
    Regressors,
    Seed,
    Statistic,
    Window,
)
from dgcm._checks import checked_float, checks_keywords
from dgcm._data.frames import without_dates
from dgcm._data.keys import time_and_entity
from dgcm._data.names import distinct_names
from dgcm._data.reader import Reader
from dgcm._errors import UntestableError
from dgcm._methods.forward import select_forwards
from dgcm._storage import Stored
from dgcm._testing.corrections import DEFAULT_CORRECTION, adjust, checked_correction
from dgcm._testing.settings import DEFAULT, checked_settings
from dgcm._testing.tester import Tester, Untestable

MAX_FEATURES = 2000
_NOTHING = "nothing_selected"


class ConditionalSelector(Stored, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that inform the target beyond time and the other kept columns.

    Rows must be in time order, or have dates in the index or a column; `y` pairs with them by
    position. Columns that only share the target's trend or season are dropped. Columns enter one
    at a time, so a few of many correlated ones are kept, with any that the data cannot tell from
    them. Among up to 8 columns, each must inform the target given all the others.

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
        One for each column; 1 for a column that could not be tested. Among more than 8, a column
        that entered has the p-value that it entered with.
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
        outcomes = select_forwards(tester, target, self.copy_correlation, method)
        self.untested_ = {
            j: one.reason for j, one in sorted(outcomes.items()) if isinstance(one, Untestable)
        }
        tested = [j for j in range(target) if j not in self.untested_]
        if not tested:
            warnings.warn(f"no column could be tested: {self.untested_[0]}", stacklevel=2)
        self.pvalues_, self.adjusted_pvalues_ = np.ones(target), np.ones(target)
        self.pvalues_[tested] = [outcomes[j] for j in tested]
        self.adjusted_pvalues_[tested] = adjust(self.pvalues_[tested], method)
        return self

    def _tester(self, X: ArrayLike, y: ArrayLike, entity: Entities | None) -> Tester:
        """On a dataset of the columns of X, then y."""
        own = "correction", "copy_correlation", "n_jobs"
        settings = checked_settings(
            **{k: v for k, v in self.get_params(deep=False).items() if k not in own}
        )
        numbers, dates = without_dates(X)
        values, target = validate_data(
            self, numbers, y, dtype=np.float64, y_numeric=True, ensure_all_finite="allow-nan"
        )
        if values.shape[1] > MAX_FEATURES:
            raise ValueError(f"X has {values.shape[1]} columns, past the limit of {MAX_FEATURES}")
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        names = distinct_names(names)
        time, entity = time_and_entity(X, entity, dates)
        reader = Reader(dict(zip(names, values.T, strict=True)), time, entity)
        reader.variables(list(names), "X")
        reader.variables(np.asarray(target, dtype=np.float64), "y")
        dataset = reader.dataset()
        # Left out, such a column would be dropped unseen, and its neighbours kept in its place.
        for column in dataset.columns.values():
            if fault := column.problem or column.wild:
                raise UntestableError(fault)
        return Tester(dataset, settings, self.n_jobs)

    def transform(self, X: ArrayLike) -> Any:
        """The kept columns. If there are none, one column of zeros, so that the next step of a
        pipeline can still fit its constant."""
        numbers, _ = without_dates(X)
        if self.get_support().any():
            return super().transform(numbers)
        warnings.warn("No features were selected, so one column of zeros stands in", stacklevel=2)
        values = validate_data(
            self, numbers, dtype=None, ensure_all_finite="allow-nan", reset=False
        )
        return np.zeros_like(values[:, :1])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of what `transform` returns."""
        names = super().get_feature_names_out(input_features)
        return np.asarray(names if len(names) else [_NOTHING], dtype=object)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.asarray(self.adjusted_pvalues_ <= self.alpha)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
