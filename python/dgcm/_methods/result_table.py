"""What `independence_table` returns. It can test again, so it comes after the other results."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from dgcm._data.dataset import Dataset
from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._data.sample import Hypothesis, Variable
from dgcm._results.display import CORRECTIONS, Rows, Summarised, percent
from dgcm._results.independence import IndependenceResult
from dgcm._storage import Plain, Stored
from dgcm._testing.settings import Settings
from dgcm._testing.tester import Tester

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Rerun(NamedTuple):
    """The data from which any row of a table can be tested again."""

    dataset: Dataset
    settings: Settings
    n_jobs: int | None
    hypotheses: Sequence[Hypothesis]

    def to_plain(self) -> Plain:
        return {
            "dataset": self.dataset.to_plain(),
            "settings": dict(vars(self.settings)),
            "n_jobs": self.n_jobs,
            "hypotheses": [[list(map(tuple, side)) for side in one] for one in self.hypotheses],
        }

    @classmethod
    def from_plain(cls, data: Plain) -> Rerun:
        hypotheses = [
            Hypothesis(*(tuple(map(Variable._make, side)) for side in sides))
            for sides in data["hypotheses"]
        ]
        dataset, settings = Dataset.from_plain(data["dataset"]), Settings(**data["settings"])
        return cls(dataset, settings, data["n_jobs"], hypotheses)


@dataclass(frozen=True, slots=True)
class Row(Stored):
    """One hypothesis of a table; `correlation` and `kind` are those of its strongest pair.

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
        dataset, settings, n_jobs, hypotheses = self._rerun
        return Tester(dataset, settings, n_jobs).test(hypotheses[index])

    def to_pandas(self) -> PandasFrame:
        """A frame with one column for each field of `Row`."""
        names = [field.name for field in dataclasses.fields(Row)]
        floats = "statistic", "pvalue", "adjusted_pvalue", "correlation"
        return to_pandas(self.rows, names, floats, integers=["n_obs"])

    def plot(self) -> Figure:
        """Draws a heat map: pairs down the side, and what is given along the top."""
        from dgcm._plots.table import Cell, plot_table

        cells = [Cell(r.x, r.y, r.z, r.correlation, r.adjusted_pvalue, r.reject) for r in self]
        return plot_table(cells, percent(self.alpha))

    def _to_plain(self) -> Plain:
        return super()._to_plain() | {"rerun": self._rerun.to_plain()}

    def _from_plain(self, data: Plain) -> None:
        rerun = Rerun.from_plain(data.pop("rerun"))
        super()._from_plain(data | {"_rerun": rerun})

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        def cells(row: Row) -> tuple[str, ...]:
            if row.error:
                return row.x, row.y, row.z, "", "", "", "not tested"
            numbers = f"{row.correlation:+.2f}", f"{row.pvalue:.3g}", f"{row.adjusted_pvalue:.3g}"
            return row.x, row.y, row.z, *numbers, "dependent" if row.reject else "not rejected"

        found, method = sum(row.reject for row in self), CORRECTIONS[self.correction]
        level = percent(self.alpha)
        title = f"{found} of {len(self)} nulls of independence rejected at {level} ({method})"
        errors = list(dict.fromkeys(f"Not tested: {row.error}" for row in self if row.error))
        header = "x", "y", "given", "correlation", "p-value", "adjusted", "decision"
        return title, [cells(row) for row in self], errors[:10], header
