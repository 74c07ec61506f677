"""Figures and notebook summaries."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.text import Text
from scipy.spatial.distance import pdist

import dgcm
from scenarios.processes import ar_pair

HOSTILE = ["<script>alert(1)</script>", r"$\frac{ in $", "_c & d"]


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(rng.standard_normal((400, 3)), pd.date_range("2020", periods=400), HOSTILE)
    table.iloc[:, 1] += table.iloc[:, 0]
    yield table
    pyplot.close("all")


def rendered_text(figure):
    figure.savefig(io.BytesIO(), format="png")
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("statistic", ["cusum", "sum", "scan"])
def test_a_result_is_drawn_over_its_dates(frame, statistic):
    result = dgcm.independence_test(*HOSTILE, data=frame, statistic=statistic)
    figure = result.plot()
    path, threshold = figure.axes[0].lines[:2]
    np.testing.assert_array_equal(path.get_ydata(), result.path)
    assert path.get_xdata()[-1] == frame.index[-1]
    assert threshold.get_ydata()[0] == result.critical_value
    assert len(figure.axes[0].patches) == len(result.episodes)
    assert np.mean(figure.axes[1].lines[1].get_ydata()) == pytest.approx(0.71, abs=0.1)
    for drawn in (figure, result.plot_residuals()):
        assert HOSTILE[1] in rendered_text(drawn)


def test_names_stay_text_in_heat_maps_graphs_and_html(frame):
    frame["flat"] = 1.0
    table, graph = dgcm.independence_table(frame), dgcm.discover(frame, max_lag=1)
    for shown in (table, graph):
        assert HOSTILE[1] in rendered_text(shown.plot())
    for shown in (table, graph, table.result(0)):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()


@pytest.fixture(scope="module")
def plots():
    """Every plot, by name."""
    x, y, z = np.random.default_rng(0).standard_normal((3, 400))
    y += np.roll(x, 1) + 2 * x * (np.arange(400) > 250)
    data = pd.DataFrame(np.c_[x, y, z], pd.date_range("2020", periods=400), HOSTILE)
    test = dgcm.independence_test(*HOSTILE, data=data, statistic="scan")
    return {
        "test": test.plot,
        "residuals": test.plot_residuals,
        "units": dgcm.independence_test(x, y, entity=np.arange(400) // 100).plot_units,
        "table": dgcm.independence_table(data).plot,
        "granger table": dgcm.granger_table(data).plot,
        "graph": dgcm.discover(data, max_lag=1).plot,
        "curve": dgcm.estimate_effect(*HOSTILE, data=data).plot,
        "responses": dgcm.estimate_effect(*HOSTILE, data=data, horizons=3).plot,
        "some responses": dgcm.estimate_effect(*HOSTILE, data=data, horizons=[0, 4]).plot,
        "stability": dgcm.stability_test(*HOSTILE, data=data).plot,
    }


def test_plots_draw_on_the_users_axes_and_on_no_other(plots):
    for name, plot in plots.items():
        figure = Figure()
        axes, other = figure.subplots(2)
        assert plot(ax=axes) is figure, name
        assert axes.has_data(), name
        assert not other.has_data(), name
        assert not figure.get_suptitle(), name


def test_a_plot_of_several_panels_takes_as_many_axes(plots):
    for name, shape in ("test", (2, 1)), ("residuals", (2, 2)):
        grid = Figure().subplots(*shape)
        plots[name](ax=grid)
        assert all(axes.has_data() for axes in grid.flat)
    with pytest.raises(ValueError, match="ax must be a matplotlib Axes, or 2 of them; got 3"):
        plots["test"](ax=Figure().subplots(3))
    with pytest.raises(TypeError, match="ax must be a matplotlib Axes; got Figure"):
        plots["curve"](ax=Figure())


def test_plots_leave_pyplot_alone_and_keep_their_legends_off_the_data(plots):
    current, legends = pyplot.figure(), 0
    for name, plot in plots.items():
        figure = plot()
        # A notebook draws what pyplot knows of, and the cell's value through this method.
        assert figure._repr_png_().startswith(b"\x89PNG"), name
        for legend in filter(None, (axes.get_legend() for axes in figure.axes)):
            box, legends = legend.get_window_extent(), legends + 1
            assert not any(box.padded(-1).overlaps(axes.bbox) for axes in figure.axes), name
    assert legends >= 6
    assert pyplot.gcf() is current
    assert not current.axes
    assert pyplot.get_fignums() == [current.number]
    pyplot.close(current)


@pytest.mark.parametrize("name", ["table", "granger table"])
def test_a_heat_maps_numbers_are_those_of_its_colours(plots, name):
    axes = plots[name]().axes[0]
    colours = axes.images[0].get_array()
    assert len(axes.texts) == colours.count() == 6
    for text in axes.texts:
        column, row = text.get_position()
        assert float(text.get_text().rstrip("*")) == pytest.approx(colours[row, column], abs=0.005)


def test_the_band_of_the_local_correlation_covers_it(rng):
    covered = []
    for _ in range(20):
        x, y = ar_pair(rng, 600, 0.3, 0.5)
        axes = dgcm.independence_test(x, y, n_resamples=9).plot().axes[1]
        band = axes.collections[0].get_paths()[0]
        covered.append(band.contains_points([(time, 0.5) for time in range(5, 600, 10)]).mean())
    assert 0.88 < np.mean(covered) < 0.995


def test_a_graph_and_its_candidates_are_drawn_on_the_users_axes(frame):
    graph = dgcm.discover(frame, max_lag=1)
    for draw in graph.plot, graph.plot_candidates:
        figure = Figure()
        assert draw(ax=figure.subplots()) is figure
        assert HOSTILE[1] in rendered_text(figure)
    assert sum(len(dots.get_offsets()) for dots in figure.axes[0].collections) == 3 + 6


def test_arrowheads_into_one_of_thirty_series_stay_apart(rng):
    data = rng.standard_normal((1000, 30))
    data[1:, 0] += 0.5 * data[:-1, 1:13].sum(axis=1)
    axes = Figure().subplots()
    dgcm.discover(data, max_lag=1, alpha=0.001).plot(ax=axes)
    heads = np.array([patch.get_xy()[:3] for patch in axes.findobj(Polygon)])
    assert len(heads) == 12
    assert pdist(heads.mean(axis=1)).min() > pdist(heads[0]).max()
