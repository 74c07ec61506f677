"""Several units over time: every way to pass them, and what is and is not a link."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from matplotlib import pyplot
from scipy import stats
from sklearn.linear_model import LinearRegression
from tigramite.data_processing import DataFrame
from tigramite.pcmci import PCMCI

import dgcm
from dgcm.adapters.tigramite import DGCM
from scenarios.panels import (
    LINKS,
    NULLS,
    Case,
    confounded,
    dynamic,
    in_groups,
    long,
    opposite,
    rejects,
    with_idle_units,
)

KEYS = {"entity": "unit", "time": "t"}


@pytest.fixture
def panel(rng):
    data = confounded(rng, 6, 40, 0.3)
    names = np.array(["at", "be", "ch", "de", "es", "fr"])
    return data.assign(unit=names[data.unit], t=pd.to_datetime((1980 + data.t).astype(str)))


def test_level(rng):
    runs = 25
    counts = {name: sum(rejects(case, rng) for _ in range(runs)) for name, case in NULLS.items()}
    assert max(counts.values()) <= 7, counts
    assert sum(counts.values()) <= stats.binom.ppf(0.999, runs * len(counts), 0.05), counts


@pytest.mark.parametrize("name", LINKS)
def test_power(rng, name):
    assert sum(rejects(LINKS[name], rng) for _ in range(24)) >= 12


def test_every_form_gives_one_answer(panel):
    indexed, wide = panel.set_index(["unit", "t"]), panel.set_index(["t", "unit"]).to_xarray()
    frames = {name: one.drop(columns="unit").set_index("t") for name, one in panel.groupby("unit")}
    arrays = [panel[name].to_numpy() for name in "xyz"]
    yearly = panel.assign(year=panel.t.dt.year).drop(columns="t")

    def named(data, **keys):
        return dgcm.independence_test("x", "y", "z", data=data, **keys)

    results = [
        named(panel.sample(frac=1, random_state=0), **KEYS),
        named(panel, entity="unit"),
        named(panel.reindex(range(-1, 242)), entity="unit"),
        named(panel.replace({"be": "AT"}), entity="unit"),
        named(panel.set_index("t"), entity="unit"),
        named(panel.set_index("unit"), entity="unit"),
        named(indexed),
        named(indexed.swaplevel().sort_index()),
        named(indexed, **KEYS),
        named(pl.from_pandas(panel), entity="unit"),
        named(yearly.sort_values(["year", "unit"]), entity="unit"),
        named(yearly.set_index(["unit", "year"])),
        named(frames),
        named(list(frames.values())),
        named([pl.from_pandas(one.reset_index()) for one in frames.values()]),
        named(wide, entity="unit"),
        dgcm.independence_test(wide.x, wide.y.T, wide.z, entity="unit"),
        dgcm.independence_test(indexed.x, indexed.y[::-1], indexed.z),
        dgcm.independence_test(*arrays, entity=panel.unit.to_numpy(), time=panel.t.to_numpy()),
        dgcm.independence_test(*arrays, entity=list(panel.unit)),
        dgcm.independence_test(0, 1, 2, data=[one.to_numpy() for one in frames.values()]),
    ]
    expected = named(panel, **KEYS)
    assert (expected.n_obs, len(expected.units)) == (240, 6)
    assert [one.statistic for one in results] == pytest.approx([expected.statistic] * len(results))


def test_the_result_speaks_of_the_users_units_and_times(panel):
    result = dgcm.independence_test("x", "y", "z", data=panel[::-1], **KEYS)
    assert list(result.entities) == list(panel.unit)
    assert list(result.times) == list(panel.t)
    assert {unit.name for unit in result.units} == set(panel.unit)
    assert "period effects" in result.findings
    assert "in every unit" in str(result)
    assert "240 used in 6 units" in str(result)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda d: d, {}, "entity="),
        (lambda d: d, {"entity": "country"}, "no column 'country'"),
        (lambda d: d, {"entity": [1, 2, 3]}, "a label for each of 240 rows"),
        (lambda d: d.assign(unit=d.unit.mask(d.index == 7)), KEYS, "missing at row 7"),
        (lambda d: d.assign(unit=d.unit.mask(d.index == 7, " At.")), KEYS, "' At.' and 'at' look"),
        (lambda d: d[:0], {"entity": "unit"}, "too few rows"),
        (lambda d: pd.concat([d, d[45:46]]), KEYS, "unit be has the time 1985"),
        (lambda d: d.assign(year=d.t.dt.year).drop(columns="t")[::-1], {"entity": "unit"}, "time="),
        (lambda d: [d[:40], d[40:80].drop(columns="z")], {}, "same columns"),
        (lambda d: [d[:40], d[40:80]], {"entity": "unit"}, "a unit already"),
    ],
)
def test_doubtful_input_is_refused(panel, change, keys, message):
    with pytest.raises(ValueError, match=message):
        dgcm.independence_test("x", "y", data=change(panel), **keys)


@pytest.mark.parametrize("test", [dgcm.independence_test, dgcm.granger_test])
def test_neither_names_nor_the_order_of_rows_move_the_answer(panel, test):
    names = dict(zip(panel.unit.unique(), "qazwsx", strict=True))
    renamed = panel.assign(unit=panel.unit.map(names)).sample(frac=1, random_state=0)
    one, other = (test("x", "y", "z", data=data, **KEYS) for data in (panel, renamed))
    assert (one.statistic, one.pvalue) == (other.statistic, other.pvalue)
    assert [(names[u.name], u.pvalue) for u in one.units] == [
        (u.name, u.pvalue) for u in other.units
    ]
    for old, new in names.items():
        own = one.y_residuals[one.entities == old], other.y_residuals[other.entities == new]
        np.testing.assert_equal(*own)


def test_several_levels_make_a_unit(panel):
    number, levels = panel.unit.factorize()[0], ["model", "member"]
    data = panel.assign(model=number // 2, member=number % 2).set_index([*levels, "t"])
    cube = data.to_xarray().assign(t_bounds=(("t", "ends"), np.ones((40, 2))))
    results = [
        dgcm.independence_test("x", "y", data=data),
        dgcm.independence_test("x", "y", data=data, entity=levels),
        dgcm.independence_test("x", "y", data=data.reset_index("t"), entity="unit"),
        dgcm.independence_test("x", "y", data=cube, entity=levels),
        dgcm.independence_test(cube.x, cube.y.T, entity=levels),
    ]
    right = dgcm.independence_test("x", "y", data=panel, **KEYS).pvalue
    assert [one.pvalue for one in results] == [right] * 5
    assert tuple(results[0].entities[-1]) == (2, 1)
    with pytest.raises(ValueError, match="name them all"):
        dgcm.independence_test("x", "y", data=data, entity="model")


def test_each_column_of_a_panel_has_its_own_frequency(rng):
    data = dynamic(rng, 6, 90)
    data["t"] = pd.date_range("2000", periods=90, freq="MS")[data.t]
    data = data.assign(y=data.y.where(data.t.dt.month % 3 == 1)).set_index(["unit", "t"])
    x, y = data.x, data.y.dropna()
    together = dgcm.independence_test("y", dgcm.lag("x"), dgcm.lag("y"), data=data)
    assert together.n_obs == 6 * 29
    assert dict(together.lag_units) == {"x": "1 month", "y": "1 quarter"}
    assert dgcm.independence_test(y, dgcm.lag(x), dgcm.lag(y)).pvalue == together.pvalue


def test_each_market_has_its_own_holidays(rng):
    data = dynamic(rng, 4, 100)
    closed = data.t % 30 == 5 + 4 * data.unit
    data["t"] = pd.bdate_range("2020", periods=100)[data.t]
    for form in data[~closed], data.assign(x=data.x.mask(closed)):
        result = dgcm.independence_test(dgcm.lag("x"), "x", data=form, **KEYS)
        assert result.n_obs == (~closed).sum() - 4


def test_month_ends_beside_business_month_ends_are_refused(rng):
    data = dynamic(rng, 6, 60)
    last, working = (pd.date_range("2000", periods=60, freq=freq) for freq in ("ME", "BME"))
    mixed = data.assign(t=np.where(data.unit % 2, last[data.t], working[data.t]))
    with pytest.raises(ValueError, match="stamp all units alike"):
        dgcm.granger_test("x", "y", data=mixed, **KEYS)
    price = pd.Series(rng.standard_normal(60), working)
    with pytest.raises(ValueError, match="2000-04-30 where 'x' has 2000-04-28"):
        dgcm.independence_test(price, "y", data=data.assign(t=last[data.t]), **KEYS)


def test_one_unit_is_a_single_series(panel):
    one = panel[:40]
    with_unit = dgcm.independence_test("x", "y", data=one, **KEYS)
    assert with_unit.statistic == dgcm.independence_test("x", "y", data=one).statistic


def test_no_lag_crosses_a_unit_or_a_gap(panel):
    result = dgcm.independence_test(dgcm.lag("x"), "y", data=panel.drop(index=[50, 51]), **KEYS)
    assert result.n_obs == 240 - 2 - 6 - 1


def test_a_persistent_series_depends_on_its_own_past(rng):
    data = dynamic(rng, 30, 25, phi=0.7)
    assert dgcm.independence_test(dgcm.lag("y"), "y", data=data, **KEYS).pvalue < 0.01


def test_units_that_are_stamped_differently_are_refused(rng):
    data = dynamic(rng, 6, 60)
    data["t"] = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * data.t + 4 * (data.unit % 2), "D")
    with pytest.raises(ValueError, match="2020-01-13 where 1 has 2020-01-10"):
        dgcm.granger_test("x", "y", data=data, **KEYS)


def test_time_is_found_or_asked_for(rng):
    data = dynamic(rng, 6, 30, 0.4).query("t >= 2 * unit and t != 20")
    data = data.assign(year=1990 + data.t).drop(columns="t")
    dates = pd.to_datetime(data.year.astype(str))
    updated = pd.Timestamp("2024") + pd.to_timedelta(rng.permutation(len(data)), "D")
    frames = [one.drop(columns="unit").reset_index(drop=True) for _, one in data.groupby("unit")]
    dated = [one.assign(year=pd.to_datetime(one.year.astype(str)))[::-1] for one in frames]

    def granger(data, **keys):
        return dgcm.granger_test("x", "y", data=data, **keys).statistic

    found = [
        *(granger(data.rename(columns={"year": n}), entity="unit") for n in ("fyear", "wave")),
        granger(data.assign(year=data.year - 1989).rename(columns={"year": "day"}), entity="unit"),
        granger(data.assign(updated=updated), entity="unit"),
        granger(data.assign(founded=dates.groupby(data.unit).transform("min")), entity="unit"),
        granger(data.assign(a=data.unit // 2, b=data.unit % 2), entity=["a", "b"]),
        granger(pd.concat(frames, keys=list("abcdef"))),
        granger(pd.concat([one.reset_index(drop=True) for one in dated], keys=list("abcdef"))),
        granger([one.set_index("year").rename_axis(None) for one in frames]),
    ]
    assert found == pytest.approx(
        [granger(data, entity="unit", time="year")] * len(found), rel=1e-3
    )
    newest_first = pd.concat([one[::-1].reset_index(drop=True) for _, one in data.groupby("unit")])
    for name in "year", "wave":
        with pytest.raises(ValueError, match="does not rise within each unit"):
            granger(newest_first.rename(columns={"year": name}), entity="unit")


def test_a_series_over_the_years_applies_to_a_long_frame(rng):
    data = dynamic(rng, 70, 30).assign(t=lambda data: 1990 + data.t)
    price = pd.Series(rng.standard_normal(40), range(1985, 2025))
    apart = dgcm.independence_test(price, "y", data=data, **KEYS)
    inside = dgcm.independence_test("x", "y", data=data.assign(x=data.t.map(price)), **KEYS)
    assert apart.statistic == inside.statistic


@pytest.mark.parametrize("granger", [False, True])
@pytest.mark.parametrize("draw", [with_idle_units, in_groups])
def test_units_that_are_idle_or_alike_make_no_link(rng, draw, granger):
    assert sum(rejects(Case(draw, 8, 60, granger), rng) for _ in range(100)) <= 13


def test_a_series_that_groups_share_is_not_taken_for_a_factor(rng):
    data = in_groups(rng, 8, 60)
    result = dgcm.independence_test("x", "y", data=data.assign(y=data.y + 2 * data.x), **KEYS)
    assert result.reject
    assert result.pairs[0].correlation > 0.5


def test_a_list_of_runs_uses_nearly_every_row(rng):
    def result():
        runs = [dynamic(rng, 1, rows, 0.5)[["x", "y"]] for rows in (150, 220, 310)]
        return dgcm.granger_test("x", "y", data=runs, n_resamples=199)

    results = [result() for _ in range(30)]
    assert max(one.pvalue for one in results) < 1e-4
    assert sum(660 <= one.n_obs <= 677 for one in results) >= 28


def test_the_units_that_carry_a_link_are_named_with_their_signs(rng):
    slopes = np.array([0, 0, 0.7, 0, 0, -0.7, 0, 0])[:, None]
    result = dgcm.independence_test("x", "y", "z", data=confounded(rng, 8, 200, slopes), **KEYS)
    assert result.reject
    assert {one.name: one.correlation > 0 for one in result.significant_units} == {
        2: True,
        5: False,
    }


def test_a_series_that_all_units_share_stays_testable(rng):
    price = pd.Series(rng.standard_normal(80), name="price").rename_axis("t")
    data = long(x=rng.standard_normal((10, 80)) + price.to_numpy()).set_index(["unit", "t"])
    assert dgcm.independence_test(price, data.x).pvalue < 1e-3
    with pytest.raises(dgcm.UntestableError, match="same for all units"):
        dgcm.independence_test(price[:12], data.x)
    with pytest.raises(ValueError, match="either level"):
        dgcm.independence_test(price.rename_axis(None), data.x)


def test_a_trait_of_the_units_has_no_noise(panel):
    data = panel.assign(x=panel.groupby("unit").x.transform("mean"))
    with pytest.warns(dgcm.NoNoiseWarning, match="the unit and time"):
        assert dgcm.independence_test("x", "y", data=data, **KEYS).pvalue == 1


def test_a_scan_dates_an_episode_in_periods(rng):
    data = confounded(rng, 15, 96, 0.6 * (np.arange(96) // 24 == 2))
    episode = dgcm.independence_test("x", "y", "z", data=data, statistic="scan", **KEYS).episodes[0]
    assert abs(episode.start - 48) <= 12
    assert abs(episode.end - 71) <= 12


def test_a_link_of_both_signs_in_many_short_units_is_found_and_sized(rng):
    result = dgcm.independence_test("x", "y", "z", data=opposite(rng, 60, 50, 0.4), **KEYS)
    size, pvalue = result.mixed_link
    assert size == pytest.approx(0.4 / np.hypot(1, 0.4), abs=0.08)
    assert result.pvalue <= pvalue < 0.01
    assert "Differs    between units" in str(result)
    one_sign = dgcm.independence_test("x", "y", "z", data=confounded(rng, 60, 50, 0.4), **KEYS)
    assert "Differs" not in str(one_sign)


def test_many_units_invent_no_past_and_no_structure(rng):
    result = dgcm.granger_test("x", "y", data=dynamic(rng, 1500, 70), **KEYS)
    assert result.z_names == ("y[t-1]", "y[t-2]")
    assert result.findings == ()


def test_many_codes_with_effects_of_their_own_make_no_link(rng):
    def rejects_one():
        code = rng.integers(200, size=(15, 60))
        x, y = rng.standard_normal(200)[code] + rng.standard_normal((2, 15, 60))
        return dgcm.independence_test("x", "y", "z", data=long(x=x, y=y, z=code), **KEYS).reject

    assert sum(rejects_one() for _ in range(15)) <= 4


@pytest.mark.parametrize(
    "options",
    [
        {"statistic": "sum"},
        {"norm": 2},
        {"standardize": False},
        {"features": "nonlinear"},
        {"regressor": LinearRegression()},
        {"regressor": dgcm.Sieve(search=False, periods=[12], breaks=[20])},
    ],
    ids=lambda options: str(*options),
)
def test_every_option_finds_a_plain_link(rng, options):
    data = confounded(rng, 12, 60, 0.6)
    assert dgcm.independence_test("x", "y", "z", data=data, **KEYS, **options).pvalue < 0.01


def test_every_method_takes_a_panel(rng):
    data = dynamic(rng, 25, 30, 0.4).assign(w=rng.standard_normal(750))
    table = dgcm.independence_table(data, **KEYS)
    assert {name for row in table for name in (row.x, row.y)} == set("xyw")
    stored = pickle.loads(pickle.dumps(table))
    assert stored.result(0).pvalue == table[0].pvalue
    assert pickle.loads(pickle.dumps(table.result(0))).units == table.result(0).units
    graph = dgcm.discover(data, max_lag=1, **KEYS)
    links = {(one.source, one.target, one.lag) for one in graph.links}
    assert ("x", "y", 1) in links
    assert dgcm.residual_test("x", "y", data=data, **KEYS).reject
    indexed = data.set_index(["unit", "t"])
    for features, entity in (indexed, None), (data, data.unit):
        selector = dgcm.ConditionalSelector(0.01).fit(features[["x", "w"]], features.y, entity)
        assert list(selector.get_support()) == [True, False]
    with pytest.raises(ValueError, match="one series"):
        dgcm.covariance_factors(indexed.x, indexed.y, 2)


def test_tigramite_takes_several_data_sets(rng):
    data = dynamic(rng, 30, 25, 0.4).assign(w=rng.standard_normal(750))
    sets = {unit: one[["x", "y", "w"]].to_numpy()[unit % 4 :] for unit, one in data.groupby("unit")}
    frame = DataFrame(
        sets, analysis_mode="multiple", time_offsets={unit: unit % 4 for unit in sets}
    )
    graph = PCMCI(frame, DGCM()).run_pcmci(tau_max=1, pc_alpha=0.05, alpha_level=0.002)["graph"]
    assert graph[0, 1, 1] == "-->"
    assert not (graph[2, :2] != "").any()


def test_plots(panel):
    data = panel.assign(unit=panel.unit + " $_{")
    result = dgcm.independence_test("x", "y", data=data, statistic="scan", **KEYS)
    for figure in result.plot(), result.plot_residuals(), result.plot_units():
        figure.canvas.draw()
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(data.unit)
    pyplot.close("all")


def test_xarray_keeps_its_labels(panel):
    cube = xr.Dataset.from_dataframe(panel.set_index(["t", "unit"]))
    result = dgcm.independence_test("x", "y", data=cube)
    assert list(result.times) == list(panel.t)


@pytest.mark.parametrize("key", ["unit", "t"])
def test_traits_of_units_and_of_periods_are_not_taken_for_codes(rng, key):
    data = confounded(rng, *{"unit": (300, 6), "t": (3, 300)}[key])
    data["trait"] = rng.standard_normal(300)[data[key]]
    plain, given = (
        dgcm.independence_test("x", "y", z, data=data, **KEYS) for z in ("z", ["z", "trait"])
    )
    assert "nonlinear in trait" not in given.findings
    widths = [np.ptp(one.pairs[0].confidence_interval) for one in (plain, given)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
