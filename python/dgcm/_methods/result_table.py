"""What the tables return. It can test again, so it comes after the other results."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from dgcm._data.dataset import Dataset
from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._data.sample import Hypothesis, Variable
from dgcm._methods.granger import result_in_table
from dgcm._results.display import CORRECTIONS, Rows, Summarised, percent
from dgcm._results.independence import IndependenceResult
from dgcm._storage import Plain, Stored
from dgcm._testing.settings import Settings
from dgcm._testing.tester import Tester

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROLES = "cause", "effect"


class Rerun(NamedTuple):
    """The data from which any row of a table can be tested again.

    Only a Granger table has `lags`, which are empty for "auto".
    """

    dataset: Dataset
    settings: Settings
    n_jobs: int | None
    hypotheses: Sequence[Hypothesis]
    lags: tuple[int, ...] | None = None

    def to_plain(self) -> Plain:
        return {
            "dataset": self.dataset.to_plain(),
            "settings": dict(vars(self.settings)),
            "n_jobs": self.n_jobs,
            "hypotheses": [[list(map(tuple, side)) for side in one] for one in self.hypotheses],
            "lags": self.lags,
        }

    @classmethod
    def from_plain(cls, data: Plain) -> Rerun:
        hypotheses = [
            Hypothesis(*(tuple(map(Variable._make, side)) for side in sides))
            for sides in data["hypotheses"]
        ]
        dataset, settings = Dataset.from_plain(data["dataset"]), Settings(**data["settings"])
        return cls(dataset, settings, data["n_jobs"], hypotheses, data.get("lags"))


@dataclass(frozen=True, slots=True)
class Row(Stored):
    """One hypothesis of a table.

    `correlation`, its `confidence_interval`, `kind` and `lag` are those of its strongest pair; the
    lag is how many steps X comes before Y. In a Granger table, `z` names the series whose past is
    given.

    A hypothesis that could not be tested has None for its numbers, and its reason in `error`.
    """

    _kind = "Row"

    x: str
    y: str
    z: str
    statistic: float | None = None
    pvalue: float | None = None
    adjusted_pvalue: float | None = None
    reject: bool = False
    correlation: float | None = None
    kind: str | None = None
    n_obs: int | None = None
    error: str | None = None
    confidence_interval: tuple[float, float] | None = None
    lag: int | None = None

    # A dataclass with slots would otherwise get one of its own.
    __setstate__ = Stored.__setstate__


@dataclass(frozen=True, eq=False, repr=False)
class ResultTable(Summarised, Stored):
    """A sequence of `Row`, in the order of the hypotheses."""

    _kind = "ResultTable"

    rows: tuple[Row, ...]
    alpha: float
    correction: str
    _rerun: Rerun

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def result(self, index: int) -> IndependenceResult:
        """Runs one row again for its full, unadjusted result, which the table does not keep."""
        dataset, settings, n_jobs, hypotheses, lags = self._rerun
        tester, row = Tester(dataset, settings, n_jobs), hypotheses[index]
        return tester.test(row) if lags is None else result_in_table(lags, tester, row)

    def to_pandas(self) -> PandasFrame:
        """A frame with a column for each field of `Row`; its interval is `low` and `high`."""
        names = [field.name for field in dataclasses.fields(Row)]
        floats = "statistic", "pvalue", "adjusted_pvalue", "correlation"
        return to_pandas(self.rows, names, floats, integers=["n_obs", "lag"])

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the partial correlations as a heat map: pairs by what is given, or in a Granger
        table, causes by effects."""
        from dgcm._plots.table import Cell, Side, plot_table

        if self._is_granger:
            title = "Granger tests: the partial correlation at the strongest lag"
            places = [(row.x, row.y) for row in self]
            sides = [Side(name, list(dict.fromkeys(r.x for r in self))) for name in _ROLES]
        else:
            title = "Partial correlations"
            places = [(f"{r.x} ~ {r.y}", f"given {r.z}" if r.z else "alone") for r in self]
            sides = [Side("", list(dict.fromkeys(side))) for side in zip(*places, strict=True)]
        down, across = ({label: i for i, label in enumerate(side.labels)} for side in sides)
        cells = [
            Cell(down[first], across[second], row.correlation, row.reject)
            for (first, second), row in zip(places, self, strict=True)
        ]
        title += f"\n* is rejected at {percent(self.alpha)} ({CORRECTIONS[self.correction]})"
        return plot_table(title, cells, sides[0], sides[1], ax)

    @property
    def _is_granger(self) -> bool:
        return self._rerun.lags is not None

    def _to_plain(self) -> Plain:
        return super()._to_plain() | {"rerun": self._rerun.to_plain()}

    def _from_plain(self, data: Plain) -> None:
        rerun = Rerun.from_plain(data.pop("rerun"))
        super()._from_plain(data | {"_rerun": rerun})

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        granger = self._is_granger

        def cells(row: Row) -> tuple[str, ...]:
            about = row.x, row.y, str(row.lag or "") if granger else row.z
            if row.error:
                return *about, "", "", "", "not tested"
            numbers = f"{row.correlation:+.2f}", f"{row.pvalue:.3g}", f"{row.adjusted_pvalue:.3g}"
            found = "leads" if granger else "dependent"
            return *about, *numbers, found if row.reject else "not rejected"

        found, method = sum(row.reject for row in self), CORRECTIONS[self.correction]
        null = "Granger non-causality" if granger else "independence"
        title = (
            f"{found} of {len(self)} nulls of {null} rejected at {percent(self.alpha)} ({method})"
        )
        errors = list(dict.fromkeys(f"Not tested: {row.error}" for row in self if row.error))
        about = (*_ROLES, "lag") if granger else ("x", "y", "given")
        header = *about, "correlation", "p-value", "adjusted", "decision"
        # Only the first rows are shown, and among many pairs those should be the links.
        shown = sorted(self, key=lambda row: not row.reject) if granger else self
        return title, [cells(row) for row in shown], errors[:10], header
