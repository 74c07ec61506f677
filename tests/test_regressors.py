"""The sieves as estimators, and other learners inside the test."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import dgcm
from dgcm._regression.learners import time_folds
from scenarios import SCENARIOS


@parametrize_with_checks([dgcm.Sieve()])
def test_sieve_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_sieve_predicts_new_rows_and_later_seasons(rng):
    def mean(X):
        return np.tanh(2 * X[:, 0]) + np.sin(2 * np.pi * X[:, 1] / 3.5)

    X = np.column_stack([rng.standard_normal(1100), 0.5 * np.arange(1100)])
    order = rng.permutation(1000)
    sieve = dgcm.Sieve().fit(X[order], mean(X[order]) + 0.2 * rng.standard_normal(1000))
    assert "period 7" in sieve.findings_
    assert np.std(sieve.predict(X[1000:]) - mean(X[1000:])) < 0.06


def test_known_periods_and_breaks_are_always_fitted(rng):
    x, y = rng.standard_normal((2, 300))
    by_row = dgcm.independence_test(x, y, regressor=dgcm.Sieve(periods=12, breaks=[100]))
    assert {"period 12", "break at row 100"} <= set(by_row.findings)
    days = pd.date_range("2020-01-01", periods=300)
    by_date = dgcm.independence_test(x, y, time=days, regressor=dgcm.Sieve([12], "2020-04-10"))
    assert by_date.statistic == by_row.statistic
    for sieve, message in [(dgcm.Sieve(periods=1), "periods"), (dgcm.Sieve(breaks=900), "breaks")]:
        with pytest.raises(ValueError, match=message):
            dgcm.independence_test(x, y, regressor=sieve)


def test_none_means_the_sieve(rng):
    data = SCENARIOS["design1"](rng, 300)
    default = dgcm.independence_test(*data)
    assert dgcm.independence_test(*data, regressor=dgcm.Sieve()).statistic == default.statistic


def test_published_sieve_recovers_a_function_in_its_span(rng):
    z, u = rng.standard_normal(2000), np.arange(1, 2001) / 2000
    mean = u**3 * (z / np.hypot(z, 1)) * np.hypot(z, 1) ** -1.5
    X = np.column_stack([z, u])
    sieve = dgcm.PublishedSieve().fit(X, mean + 0.01 * rng.standard_normal(2000))
    assert sieve.size_ == (4, 2)
    assert np.std(sieve.predict(X) - mean) < 0.002


@pytest.mark.parametrize("rows", [20, 101, 1000])
def test_folds_cover_every_row_once_and_keep_a_buffer(rows):
    folds = list(time_folds(rows))
    assert (sum(test.astype(int) for _, test in folds) == 1).all()
    for train, test in folds:
        distances = np.abs(np.flatnonzero(train)[:, None] - np.flatnonzero(test))
        assert distances.min() > 1


def test_a_learner_that_memorises_is_cross_fitted(rng):
    z, e, f = rng.standard_normal((3, 500))
    result = dgcm.independence_test(
        z + e, z + e + f, z, regressor=KNeighborsRegressor(1), standardize=False
    )
    assert result.x_residuals.std() > 1
    assert result.reject


def test_learners_get_time_are_left_unfitted_and_repeat(rng):
    trend = np.linspace(0, 50, 300)
    x, y = trend + rng.standard_normal((2, 300))
    linear, forest = LinearRegression(), RandomForestRegressor(5)
    first, second = (
        dgcm.independence_test(x, y, regressor=(linear, forest), standardize=False) for _ in "12"
    )
    assert first.x_residuals.std() < 1.2
    assert first.statistic == second.statistic
    assert not hasattr(linear, "coef_")


@pytest.mark.parametrize(
    "learner",
    [
        GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [7, 8, 9]}, cv=KFold(2, shuffle=True)),
        make_pipeline(LassoCV(cv=ShuffleSplit(1))),
        GridSearchCV(Pipeline([("model", LassoCV())]), {"model": [ExtraTreeRegressor()]}, cv=2),
    ],
    ids=["splitter", "splitter in a pipeline", "estimator in a grid"],
)
def test_the_seed_reaches_whatever_is_nested_in_a_learner(rng, learner):
    x, y, z = SCENARIOS["design1"](rng, 150)
    before = pickle.dumps(learner)
    first, again, other = (
        dgcm.independence_test(x, y, z, regressor=(learner, None), rng=seed).statistic
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert pickle.dumps(learner) == before


def test_a_splitters_own_seed_is_kept(rng):
    data, learner = SCENARIOS["design1"](rng, 150), LassoCV(cv=ShuffleSplit(1, random_state=5))
    first, second = (dgcm.independence_test(*data, regressor=learner, rng=seed) for seed in (1, 2))
    assert first.statistic == second.statistic
