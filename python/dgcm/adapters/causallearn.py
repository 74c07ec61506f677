"""The test inside causal-learn's PC and FCI."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, ClassVar, Unpack

import numpy as np
from causallearn.utils.cit import CIT_Base, register_ci_test

from dgcm import _engine, _procedure
from dgcm._input import Reader, Variable
from dgcm._regression.residuals import Workspace
from dgcm._settings import Options, checked_settings
from dgcm._types import Floats, NoNoiseError

__all__ = ["register"]


def register(name: str = "dgcm", *, n_jobs: int | None = None, **options: Unpack[Options]) -> str:
    """Makes the test available to causal-learn, and returns the name to pass it.

    Rows must be in time order. `options` are those of `dgcm.independence_test`.

    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> data = np.random.default_rng(0).standard_normal((200, 3))
    >>> graph = pc(data, indep_test=register(), show_progress=False)
    """
    checked_settings(**options)
    defaults = {"n_jobs": n_jobs, **options}
    register_ci_test(name, type("DGCM", (_Test,), {"defaults": defaults, "method": name}))
    return name


class _Test(CIT_Base):  # type: ignore[misc]
    defaults: ClassVar[dict[str, Any]]

    def __init__(self, data: Floats, cache_path: str | None = None, **options: Any) -> None:
        if cache_path is not None:
            raise ValueError(
                "cache_path is not supported: causal-learn keys its cache on the corners of the "
                "data, so it can return another data set's p-values"
            )
        super().__init__(data)
        self._options = self.defaults | options
        reader = Reader(data)
        reader.every_column(least=2)
        self._panel = reader.panel()
        self._pvalues: dict[tuple[int, int, tuple[int, ...]], float] = {}

    @functools.cached_property
    def _workspace(self) -> Workspace:
        options = dict(self._options)
        threads = _engine.thread_budget(options.pop("n_jobs"))
        return Workspace(checked_settings(**options), threads)

    def __reduce__(self) -> tuple[Any, ...]:
        """A graph keeps its test, and causal-learn copies graphs."""
        return _rebuild, (self.method, self.data, self._options, self._pvalues)

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        given = tuple(
            sorted({int(column) for column in (() if condition_set is None else condition_set)})
        )
        x, y = sorted((int(X), int(Y)))
        if (x, y, given) not in self._pvalues:
            if y == self.num_features - 1 and _is_clock(self._panel.columns[y].values):
                raise ValueError(
                    "the last column is a time index, as CD-NOD adds; dgcm regresses time away, "
                    "so it cannot test time itself. Use PC or FCI without that column"
                )
            sample = self._panel.sample([Variable(x)], [Variable(y)], list(map(Variable, given)))
            try:
                pvalue = _procedure.run(sample, self._workspace).pvalue
            except NoNoiseError:
                # What Z determines is independent of everything given Z.
                pvalue = 1.0
            self._pvalues[x, y, given] = pvalue
        return self._pvalues[x, y, given]


def _rebuild(
    method: str, data: Floats, options: dict[str, Any], pvalues: dict[Any, float]
) -> _Test:
    test: _Test = type("DGCM", (_Test,), {"defaults": options, "method": method})(data)
    test._pvalues.update(pvalues)
    return test


def _is_clock(values: Floats) -> bool:
    """Whether `values` count rows or number consecutive regimes."""
    steps = np.diff(values)
    rises = steps[steps != 0]
    return bool(len(rises) and rises.min() > 0 and np.allclose(rises, rises[0]))
