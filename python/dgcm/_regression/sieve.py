"""The default regression as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dgcm import _engine
from dgcm._input.clock import Clock, count_steps
from dgcm._regression.findings import describe
from dgcm._regression.hints import Hinted, break_ticks, checked_periods
from dgcm._types import Floats


class Sieve(Hinted, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on trends, seasons, breaks and nonlinear effects that it finds by itself.

    As the `regressor` of a test, it is given time and the covariates for you. Used alone, it
    reads time from the last column of `X`.

    Parameters
    ----------
    periods : number or sequence of numbers
        Seasons known beforehand, in steps of time (the usual gap between rows).
    breaks : time or sequence of times
        The first time after each known break in level: a date, or a row number without dates.

    Attributes
    ----------
    findings_ : tuple of str
        What the fit found, such as ``("trend", "period 12")``.

    Examples
    --------
    >>> time = np.arange(240.0)
    >>> y = np.sin(2 * np.pi * time / 12) + np.random.default_rng(0).normal(0, 0.1, 240)
    >>> "period 12" in Sieve().fit(time[:, None], y).findings_
    True
    """

    def __init__(self, periods: Any = (), breaks: Any = ()) -> None:
        self.periods = periods
        self.breaks = breaks

    def fit(self, X: Any, y: Any) -> Self:
        """Selects terms and fits them; the last column of `X` is time."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=4)
        _engine.check_size(len(X), (1, 1, X.shape[1] - 1), 1)
        order = np.argsort(X[:, -1], kind="stable")
        time = X[order, -1]
        ticks, self.step_ = count_steps(np.diff(time))
        self.times_, self.ticks_ = _corners(time, ticks)
        breaks = break_ticks(self.breaks, Clock(ticks, time, stamped=True))
        design = _engine.Design(X[order, :-1], ticks, checked_periods(self.periods), breaks, True)
        self.model_, findings = design.fit(np.asarray(y, dtype=np.float64)[order])
        names = getattr(self, "feature_names_in_", [f"z{i}" for i in range(X.shape[1])])
        self.findings_ = describe(findings, names, lambda t: f"{np.interp(t, ticks, time):g}")
        return self

    def predict(self, X: Any) -> Floats:
        """Beyond the fitted times, lines and seasons go on and curved trends are held."""
        check_is_fitted(self)
        X = np.require(validate_data(self, X, dtype=np.float64, reset=False), requirements="A")
        inside = np.clip(X[:, -1], self.times_[0], self.times_[-1])
        ticks = np.interp(inside, self.times_, self.ticks_) + (X[:, -1] - inside) / self.step_
        return _engine.predict(self.model_, X[:, :-1], ticks)


def _corners(time: Floats, ticks: Floats) -> tuple[Floats, Floats]:
    """The points that fix the map from times to ticks: only the ends, if it is a straight line."""
    ends = time[[0, -1]], ticks[[0, -1]]
    return ends if np.allclose(np.interp(time, *ends), ticks, rtol=0, atol=1e-6) else (time, ticks)
