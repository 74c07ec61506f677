"""Figures and notebook summaries."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text

import dgcm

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
