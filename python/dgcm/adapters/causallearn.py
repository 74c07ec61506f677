"""The test inside causal-learn's PC and FCI."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from typing import Any, Unpack

from causallearn.utils.cit import CIT_Base, register_ci_test

from dgcm._aliases import Floats
from dgcm._checks import check_keywords
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._storage import VERSION, Plain, Stored, restore
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import Tester

__all__ = ["register"]

_NO_CONTEXT = (
    "CD-NOD is not supported: it tests each series against a context in time, and dgcm regresses "
    "time away. Use PC or FCI without that column"
)
_NO_CORRECTION = (
    "mvpc=True is not supported: it ends on Fisher's z, whatever test was asked for. Leave it out; "
    "dgcm drops the rows that each test lacks"
)
# By the function of causal-learn that makes the test.
_REFUSED = {"cdnod_alg": _NO_CONTEXT, "mvcdnod_alg": _NO_CONTEXT, "mvpc_alg": _NO_CORRECTION}


@takes_options
def register(name: str = "dgcm", *, n_jobs: int | None = None, **options: Unpack[Options]) -> str:
    """Makes the test available to causal-learn, and returns the name to pass it.

    Rows must be in time order. `options` are those of `dgcm.independence_test`.

    >>> import numpy as np
    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> data = np.random.default_rng(0).standard_normal((200, 3))
    >>> graph = pc(data, indep_test=register(), show_progress=False)
    """
    checked_settings(**options)
    defaults = {"n_jobs": n_jobs, **options}
    register_ci_test(name, type("DGCM", (_Test,), {"defaults": defaults, "method": name}))
    return name


class _Test(Stored, CIT_Base):  # type: ignore[misc]
    """Causal-learn takes a class, so `register` makes a subclass for each name."""

    _kind = "adapters.causallearn.register"
    method: str
    defaults: dict[str, Any]

    def __init__(self, data: Floats, cache_path: str | None = None, **options: Any) -> None:
        if cache_path is not None:
            raise ValueError(
                "cache_path is not supported: causal-learn keys its cache on the corners of the "
                "data, so it can return another data set's p-values"
            )
        check_keywords(self.method, options, ["n_jobs", *Options.__annotations__])
        _refuse_search()
        super().__init__(data)
        self._options = self.defaults | options
        rest = dict(self._options)
        n_jobs, reader = rest.pop("n_jobs"), Reader(data)
        reader.every_column(least=2)
        self._tester = Tester(reader.dataset(), checked_settings(**rest), n_jobs)
        self._pvalues: dict[tuple[int, int, tuple[int, ...]], float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A graph keeps its test, and causal-learn copies graphs. The subclass has no name."""
        own = {"options": self._options, "pvalues": self._pvalues}
        return restore, (self._kind, VERSION, {"method": self.method, "data": self.data} | own)

    def _from_plain(self, data: Plain) -> None:
        self.method, self.defaults = data["method"], data["options"]
        _Test.__init__(self, data["data"])
        self._pvalues.update(data["pvalues"])

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        given = tuple(
            sorted({int(column) for column in (() if condition_set is None else condition_set)})
        )
        x, y = sorted((int(X), int(Y)))
        if (x, y, given) not in self._pvalues:
            hypothesis = Hypothesis((Variable(x),), (Variable(y),), tuple(map(Variable, given)))
            result = self._tester.test_if_noisy(hypothesis)
            self._pvalues[x, y, given] = result.pvalue if result else 1.0
        return self._pvalues[x, y, given]


def _rebuild(*state: Any) -> Stored:
    """Pickles of version 1 name this function."""
    return restore(_Test._kind, 1, state)


def _refuse_search() -> None:
    """Causal-learn tells a test nothing of the search, and a context column can hold any values, so
    only the caller shows which it is."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("causallearn.search."):
            if reason := _REFUSED.get(frame.f_code.co_name):
                raise ValueError(reason)
            return
