"""The test inside tigramite's PCMCI, PCMCI+ and LPCMCI."""

from __future__ import annotations

import math
from typing import Any, Unpack

import numpy as np
from tigramite.independence_tests.independence_tests_base import CondIndTest

from dgcm import _engine, _procedure
from dgcm._input import Reader, Sample
from dgcm._regression.residuals import Workspace
from dgcm._result import IndependenceResult
from dgcm._settings import Options, checked_settings
from dgcm._types import Array, Floats, NoNoiseError

__all__ = ["DGCM"]

Nodes = list[tuple[int, int]]


class DGCM(CondIndTest):  # type: ignore[misc]
    """A conditional independence test for tigramite. Each row keeps its true time.

    Its `val` is the sum of the residual products over the stretch where that is largest, as a
    share of what perfect correlation would give. For a steady link that is the partial
    correlation, and it does not cancel when a link changes sign.

    Parameters
    ----------
    mask_type, verbosity
        As in tigramite.
    n_jobs, **options
        As in `dgcm.independence_test`.
    """

    measure = "dgcm"
    two_sided = True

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

    def set_dataframe(self, dataframe: Any) -> None:
        if len(dataframe.values) > 1:
            raise ValueError(
                "several data sets are not supported: tigramite concatenates them, and dgcm needs "
                "one series with one time axis"
            )
        super().set_dataframe(dataframe)

    def _get_array(self, *args: Any, **kwargs: Any) -> Any:
        """Also notes which rows survived the cuts, masks and missing values."""
        if self.dataframe is not None and self.dataframe.bootstrap is not None:
            raise ValueError(
                "tigramite's bootstrap is not supported: it scrambles time, which dgcm regresses on"
            )
        arrays = super()._get_array(*args, **kwargs)
        (self._rows,) = self.dataframe.use_indices_dataset_dict.values()
        return arrays

    def _get_array_hash(self, array: Floats, xyz: Array, XYZ: Any) -> Any:
        return super()._get_array_hash(array, xyz, XYZ), np.asarray(self._rows).tobytes()

    def run_test_raw(self, *args: Any, **kwargs: Any) -> Any:
        """Takes the rows as consecutive times."""
        self._rows = None
        return super().run_test_raw(*args, **kwargs)

    def get_dependence_measure(self, array: Floats, xyz: Array, data_type: Any = None) -> float:
        """Runs the test, and keeps its p-value for `get_analytic_significance`."""
        try:
            result = _procedure.run(self._sample(array, xyz), self._workspace())
        except NoNoiseError:
            # What Z determines is independent of everything given Z.
            self._pvalue = 1.0
            return 0.0
        self._pvalue = result.pvalue
        return _strength(result)

    def get_analytic_significance(self, value: float, T: int, dim: int, xyz: Any = None) -> float:
        return self._pvalue

    def get_model_selection_criterion(self, j: int, parents: Nodes, tau_max: int = 0) -> float:
        """Akaike's criterion for the sieve regression of series `j` on `parents`."""
        array, xyz, *_ = self._get_array(X=[(j, 0)], Y=[(j, 0)], Z=parents, tau_max=tau_max)
        sample = self._sample(array, xyz)
        design = self._workspace().design(sample, standardize=False)
        selections = design.select([series.values for series in sample.y], 1, 1)
        if not any(selections):
            return 0.0
        residuals, (terms, _), _ = design.residuals([s for s in selections if s], 1)
        sizes = (math.hypot(*r) / math.sqrt(len(r)) if r is not None else 1e-300 for r in residuals)
        return sum(2 * sample.n_obs * math.log(size) + 2 * terms for size in sizes)

    def _workspace(self) -> Workspace:
        return Workspace(self._settings, _engine.thread_budget(self._n_jobs))

    def _sample(self, array: Floats, xyz: Array) -> Sample:
        reader = Reader(time=self._rows)
        sides = (
            reader.variables(array[xyz == side].T, role, role != "z")
            for side, role in enumerate("xyz")
        )
        x, y, z = sides
        return reader.panel().sample(x, y, z)


def _strength(result: IndependenceResult) -> float:
    pair = result.pairs[0]
    if pair.kind != "linear":
        return pair.correlation
    x, y = result.x_residuals[:, pair.columns[0]], result.y_residuals[:, pair.columns[1]]
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    sums = np.concatenate([[0], np.cumsum(x * y)]) / math.sqrt(np.sum(x * x) * np.sum(y * y))
    return math.copysign(np.ptp(sums), sums.argmax() - sums.argmin())
