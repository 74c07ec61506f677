"""The default regression as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from dgcm import _core
from dgcm._aliases import Floats, Time
from dgcm._checks import checks_keywords
from dgcm._data.calendar import calendar_of
from dgcm._data.clock import Clock, count_steps
from dgcm._regression.findings import describe
from dgcm._regression.hints import Hinted, holidays
from dgcm._regression.regressions import fit_each, predict
from dgcm._storage import Stored


class Sieve(Hinted, Stored, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on trends, seasons, breaks and nonlinear effects that it finds by itself.

    As the `regressor` of a test, it is given time and the covariates for you. Used alone, it
    reads time from the last column of `X`.

    Parameters
    ----------
    periods : number or sequence of numbers
        Seasons known beforehand, in steps of time (the usual gap between rows).
    breaks : time or sequence of times
        The first time after each known break in level: a date, or a row number without dates.
    search : bool
        False fits only straight lines and what is named here: a specification fixed in advance.
    holidays : sequence of dates
        Special days that the calendar alone would not reveal, in a test on dated rows. Their
        common effect is always fitted, and each may also have its own.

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

    _kind = "Sieve"

    @checks_keywords
    def __init__(
        self,
        periods: float | Iterable[float] | None = (),
        breaks: Time | Iterable[Time] | None = (),
        *,
        search: bool = True,
        holidays: Time | Iterable[Time] | None = None,
    ) -> None:
        self.periods = periods
        self.breaks = breaks
        self.search = search
        self.holidays = holidays

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Selects terms and fits them; the last column of `X` is time."""
        rows, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=4
        )
        _core.check_size(len(rows), (1, 1, rows.shape[1] - 1), 1)
        order = np.argsort(rows[:, -1], kind="stable")
        time, target = rows[order, -1], np.asarray(target, dtype=np.float64)[order]
        ticks, self.step_ = count_steps(np.diff(time))
        self.times_, self.ticks_ = _corners(time, ticks)
        clock = Clock(ticks, time, stamped=True)
        calendar = calendar_of(clock, holidays([self], clock))
        (fit,) = fit_each([target], rows[order, :-1], clock, [self], calendar=calendar)
        self.model_ = fit.models[0].to_json()
        names = getattr(self, "feature_names_in_", [f"z{i}" for i in range(rows.shape[1])])
        self.findings_ = describe(fit.findings, names, lambda t: f"{np.interp(t, ticks, time):g}")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Beyond the fitted times, lines and seasons go on and curved trends are held."""
        check_is_fitted(self)
        rows = np.require(validate_data(self, X, dtype=np.float64, reset=False), requirements="A")
        inside = np.clip(rows[:, -1], self.times_[0], self.times_[-1])
        ticks = np.interp(inside, self.times_, self.ticks_) + (rows[:, -1] - inside) / self.step_
        return predict(_core.Model.from_json(self.model_), rows[:, :-1], ticks)


def _corners(time: Floats, ticks: Floats) -> tuple[Floats, Floats]:
    """The points that fix the map from times to ticks: only the ends, if it is a straight line."""
    ends = time[[0, -1]], ticks[[0, -1]]
    return ends if np.allclose(np.interp(time, *ends), ticks, rtol=0, atol=1e-6) else (time, ticks)
