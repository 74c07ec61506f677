"""Feature selection."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import dgcm
from scenarios.processes import ar, clock, unit_ar, wave


def sharing_time(rng, n, count):
    shared = 4 * clock(n) ** 2 + wave(n, 12)
    return np.column_stack([shared + ar(rng, n, 0.5) for _ in range(count)])


@pytest.mark.filterwarnings("ignore:no column could be tested", "ignore:No features were selected")
@parametrize_with_checks([dgcm.ConditionalSelector(n_resamples=99)])
def test_the_selector_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("bystanders", [4, 80])
def test_the_selector_keeps_drivers_and_their_near_copies(rng, bystanders):
    columns = sharing_time(rng, 600, bystanders + 3)
    X = pd.DataFrame(columns[:, 1:]).add_prefix("x")
    X["copy"] = X.x0 + 0.05 * rng.standard_normal(600)
    X["proxy"] = X.x1 + ar(rng, 600, 0.5)
    y = columns[:, 0] + X.x0 - X.x1
    selector = dgcm.ConditionalSelector(alpha=0.01).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["x0", "x1", "copy"]
    pipeline = make_pipeline(dgcm.ConditionalSelector(), LinearRegression())
    assert np.isfinite(
        cross_val_score(pipeline, X, y, cv=TimeSeriesSplit(2), error_score="raise")
    ).all()


def test_the_selector_survives_gappy_and_one_hot_columns(rng):
    X = pd.get_dummies(rng.integers(3, size=400), prefix="group", dtype=float)
    X["driver"], X["gappy"] = rng.standard_normal((2, 400))
    X.loc[40:, "gappy"] = np.nan
    y = 0.5 * X.driver + 3 * X.group_0 + rng.standard_normal(400)
    kept = set(dgcm.ConditionalSelector().fit(X, y).get_feature_names_out())
    assert {"driver", "group_0"} <= kept


def test_a_few_of_many_correlated_columns_are_kept(rng):
    """Given the 59 others, none says anything more about their common factor."""
    factor = unit_ar(rng, 500, 0.5)
    X = factor[:, None] + 0.7 * rng.standard_normal((500, 60))
    y = 0.6 * factor + rng.standard_normal(500)
    kept = dgcm.ConditionalSelector().fit_transform(X, y)
    assert kept.shape[1] < 30
    assert np.corrcoef(kept.mean(axis=1), factor)[0, 1] > 0.8


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_pipeline_forecasts_the_mean_when_nothing_is_kept(rng, output):
    X, y = pd.DataFrame(rng.standard_normal((200, 12))).add_prefix("x"), rng.standard_normal(200)
    selector = dgcm.ConditionalSelector(1e-4).set_output(transform=output)
    pipeline = make_pipeline(selector, LinearRegression()).fit(X, y)
    assert not selector.get_support().any()
    np.testing.assert_allclose(pipeline.predict(X), y.mean())


def test_rows_pair_by_position_as_in_scikit_learn(rng):
    X = pd.DataFrame(rng.standard_normal((400, 3)), columns=list("abc"))
    y = X.a + 0.5 * rng.standard_normal(400)
    selector = dgcm.ConditionalSelector().fit(X.iloc[::-1], pd.Series(y.to_numpy()[::-1]))
    assert selector.get_support()[0]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_date_column_gives_the_times_and_is_never_kept(rng, library):
    X = pd.DataFrame(sharing_time(rng, 400, 2), columns=list("ab"))
    X["date"], y = pd.date_range("2020", periods=400), (X.a + ar(rng, 400, 0.5)).to_numpy()
    order = rng.permutation(400)
    shuffled = library(X.iloc[order].reset_index(drop=True))
    selector = dgcm.ConditionalSelector(0.01).fit(shuffled, y[order])
    assert list(selector.get_feature_names_out()) == ["a"]
    indexed = dgcm.ConditionalSelector(0.01).fit(X.set_index("date"), y)
    np.testing.assert_allclose(selector.pvalues_[:2], indexed.pvalues_)
    np.testing.assert_array_equal(selector.transform(shuffled)[:, 0], X.a.to_numpy()[order])
