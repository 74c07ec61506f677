"""The test inside tigramite's PCMCI, PCMCI+ and LPCMCI."""

from __future__ import annotations

import contextlib
import copy
import itertools
import math
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from tigramite.independence_tests.independence_tests_base import CondIndTest

from dgcm import _core
from dgcm._aliases import Array, Floats
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis
from dgcm._results.independence import IndependenceResult
from dgcm._storage import Plain, Stored
from dgcm._testing.settings import Options, Settings, checked_settings, takes_options
from dgcm._testing.tester import Null, Tester

__all__ = ["DGCM"]

Nodes = list[tuple[int, int]]


class DGCM(Stored, CondIndTest):  # type: ignore[misc]
    """A conditional independence test for tigramite. Each row keeps its true time, and several
    data sets are the units of a panel.

    Its `val` is the partial correlation. For a clear link that cancels over time, it is the part of
    that which comes from the strongest stretch.

    Parameters
    ----------
    mask_type, verbosity
        As in tigramite.
    n_jobs, **options
        As in `dgcm.independence_test`.
    """

    _kind = "adapters.tigramite.DGCM"
    measure = "dgcm"
    two_sided = True
    dataframe: Any
    # With several data sets: that of each row, and the lag of each column.
    _panel: tuple[Array, list[int]] | None = None
    # Whether X and Y are nodes of different series in a graph, and X is not the later.
    _in_graph = False

    @takes_options
    def __init__(
        self,
        *,
        mask_type: str | None = None,
        significance: str = "analytic",
        recycle_residuals: bool = False,
        verbosity: int = 0,
        n_jobs: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        if significance != "analytic":
            raise ValueError("significance must be 'analytic': shuffling scrambles time")
        if recycle_residuals:
            raise ValueError("recycle_residuals is not supported: it ignores which rows were used")
        self._settings, self._n_jobs = checked_settings(**options), n_jobs
        self._rows: Array | None = None
        self._pvalue = 1.0
        super().__init__(mask_type=mask_type, verbosity=verbosity)

    def _get_array(self, *args: Any, **kwargs: Any) -> Any:
        """Also notes which rows survived the cuts, masks and missing values."""
        if self.dataframe is not None and self.dataframe.bootstrap is not None:
            raise ValueError(
                "tigramite's bootstrap is not supported: it scrambles time, which dgcm regresses on"
            )
        arrays, whole = super()._get_array(*args, **kwargs), self.dataframe
        pairs = itertools.product(*arrays[2][:2])
        self._in_graph = all(i != j and x_lag <= y_lag for (i, x_lag), (j, y_lag) in pairs)
        if len(whole.values) == 1:
            (self._rows,), self._panel = whole.use_indices_dataset_dict.values(), None
            return arrays
        # tigramite remembers the rows of its last data set only, so each is asked for by itself.
        rows = []
        try:
            for key, values in whole.values.items():
                self.dataframe = copy.copy(whole)
                self.dataframe.values = {key: values}
                with contextlib.suppress(ValueError):  # It has no rows at these lags.
                    rows.append(np.empty(0))
                    super()._get_array(*args, **kwargs)
                    rows[-1] = (
                        self.dataframe.use_indices_dataset_dict[key] + whole.time_offsets[key]
                    )
        finally:
            self.dataframe = whole
        self._rows = np.concatenate(rows)
        units = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
        self._panel = units, [-lag for side in arrays[2] for _, lag in side]
        return arrays

    def _get_array_hash(self, array: Floats, xyz: Array, XYZ: Any) -> Any:
        return super()._get_array_hash(array, xyz, XYZ), np.asarray(self._rows).tobytes()

    def run_test_raw(self, *args: Any, **kwargs: Any) -> Any:
        """Takes the rows as consecutive times."""
        self._rows, self._panel, self._in_graph = None, None, False
        return super().run_test_raw(*args, **kwargs)

    def get_dependence_measure(self, array: Floats, xyz: Array, data_type: Any = None) -> float:
        """Runs the test, and keeps its p-value for `get_analytic_significance`."""
        tester, hypothesis = self._question(array, xyz)
        # Tigramite's searches take independence to mean that no path links the two. The shocks of
        # persistent series show one far better than their levels do.
        result = tester.test_if_noisy(
            hypothesis, Null.NO_PATH if self._in_graph else Null.SAME_TIME
        )
        self._pvalue = result.pvalue if result else 1.0
        return _strength(result) if result else 0.0

    def get_analytic_significance(self, value: float, T: int, dim: int, xyz: Any = None) -> float:
        return self._pvalue

    def get_model_selection_criterion(self, j: int, parents: Nodes, tau_max: int = 0) -> float:
        """Schwarz's criterion for the sieve regression of series `j` on `parents`.

        Akaike's would prefer any link with a p-value below 0.16, and so the loosest `pc_alpha`.
        """
        array, xyz, *_ = self._get_array(X=[(j, 0)], Y=[(j, 0)], Z=parents, tau_max=tau_max)
        tester, hypothesis = self._question(array, xyz)
        fit, rows = tester.fit_of_y(hypothesis), array.shape[1]
        sizes = (
            math.hypot(*one.values) / math.sqrt(rows) if isinstance(one, _core.Residual) else 1e-300
            for one in fit.residuals
            if one != _core.NoNoise.CONSTANT
        )
        return sum((2 * rows * math.log(size) + math.log(rows) * fit.terms for size in sizes), 0.0)

    def _question(self, array: Floats, xyz: Array) -> tuple[Tester, Hypothesis]:
        units, lags = self._panel or (None, [])
        reader = Reader(time=self._rows, entity=units)
        hypothesis = reader.hypothesis(*(array[xyz == side].T for side in range(3)))
        dataset = reader.dataset()
        lagged = {n: replace(dataset.columns[n], lag=lag) for n, lag in enumerate(lags)}
        dataset = replace(dataset, columns={**dataset.columns, **lagged})
        return Tester(dataset, self._settings, self._n_jobs), hypothesis

    def _to_plain(self) -> Plain:
        own = {"n_jobs": self._n_jobs, "rows": self._rows, "pvalue": self._pvalue}
        return super()._to_plain() | own | {"settings": dict(vars(self._settings))}

    def _from_plain(self, data: Plain) -> None:
        self._settings, self._n_jobs = Settings(**data.pop("settings")), data.pop("n_jobs")
        self._rows, self._pvalue = data.pop("rows"), data.pop("pvalue")
        self.__dict__.update(data)


def _strength(result: IndependenceResult) -> float:
    pair = result.pairs[0]
    if pair.kind != "linear" or result.units:
        return pair.correlation
    x, y = result.x_residuals[:, pair.columns[0]], result.y_residuals[:, pair.columns[1]]
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    sums = np.concatenate([[0], np.cumsum(x * y)]) / math.sqrt(np.sum(x * x) * np.sum(y * y))
    low, high = pair.confidence_interval
    if result.reject and low < 0 < high:
        return math.copysign(np.ptp(sums), sums.argmax() - sums.argmin())
    return float(sums[-1])
