"""Many hypotheses at once, with a correction."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from dgcm import _corrections, _engine, _procedure
from dgcm._batch import MAX_HYPOTHESES, Hypothesis, Runner, Untestable, check_count
from dgcm._display import Rows, Summarised, percent
from dgcm._input import Reader, Sample
from dgcm._input.frames import to_pandas
from dgcm._regression.residuals import Workspace
from dgcm._result import IndependenceResult
from dgcm._settings import Options, checked_settings
from dgcm._types import Correction

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, slots=True)
class Row:
    """One hypothesis of a table; `correlation` and `kind` are those of its strongest pair.

    A hypothesis that could not be tested has None for its numbers, and its reason in `error`.
    """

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


@dataclass(frozen=True, eq=False, repr=False)
class ResultTable(Summarised):
    """A sequence of `Row`, in the order of the hypotheses."""

    rows: tuple[Row, ...]
    alpha: float
    correction: str
    _hypotheses: Sequence[Hypothesis]
    _runner: Runner

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    def result(self, index: int) -> IndependenceResult:
        """Runs one row again for its full, unadjusted result, which the table does not keep."""
        panel, settings, n_jobs, _ = self._runner
        workspace = Workspace(settings, _engine.thread_budget(n_jobs))
        return _procedure.run(panel.sample(*self._hypotheses[index]), workspace)

    def to_pandas(self) -> Any:
        """A frame with one column for each field of `Row`."""
        fields = [field.name for field in dataclasses.fields(Row)]
        frame = to_pandas({name: [getattr(row, name) for row in self.rows] for name in fields})
        numbers = dict.fromkeys(["statistic", "pvalue", "adjusted_pvalue", "correlation"], float)
        return frame.astype(numbers | {"n_obs": "Int64"})

    def plot(self) -> Figure:
        """Draws a heat map: pairs down the side, and what is given along the top."""
        from dgcm import _plots

        return _plots.plot_table(self)

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        def cells(row: Row) -> tuple[str, ...]:
            if row.error:
                return row.x, row.y, row.z, "", "", "", "not tested"
            numbers = f"{row.correlation:+.2f}", f"{row.pvalue:.3g}", f"{row.adjusted_pvalue:.3g}"
            return row.x, row.y, row.z, *numbers, "dependent" if row.reject else "not rejected"

        found, method = sum(row.reject for row in self), _corrections.NAMES[self.correction]
        level = percent(self.alpha)
        title = f"{found} of {len(self)} nulls of independence rejected at {level} ({method})"
        errors = list(dict.fromkeys(f"Not tested: {row.error}" for row in self if row.error))
        header = "x", "y", "given", "correlation", "p-value", "adjusted", "decision"
        return title, [cells(row) for row in self], errors[:10], header


def independence_table(
    data: Any,
    hypotheses: Iterable[Sequence[Any]] | None = None,
    *,
    correction: Correction = "bh",
    time: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> ResultTable:
    """Tests many hypotheses on one frame, and adjusts their p-values.

    Each row has the p-value of the single call. A row that cannot be tested says why, and does
    not count in the correction.

    Parameters
    ----------
    data
        A pandas, polars or Arrow frame, or an array.
    hypotheses
        ``(x, y)`` or ``(x, y, z)`` for each test, given as in `independence_test`. By default,
        every pair of columns, alone and given each other column.
    correction
        "bh" (Benjamini-Hochberg), "by" (Benjamini-Yekutieli), "holm" or "none".
    n_jobs
        Threads, or workers under a `joblib.parallel_config` with another backend, such as Dask.
    progress
        Whether to show a progress bar. By default, when the work is long and someone is watching.
    time, **options
        As in `independence_test`.
    """
    settings, method = checked_settings(**options), _corrections.checked_correction(correction)
    reader = Reader(data, time)
    parsed = _every_pair(reader) if hypotheses is None else _parse(reader, hypotheses)
    runner = Runner(reader.panel(), settings, n_jobs, progress)
    outcomes = runner.map(summarise, parsed, "Testing")

    pvalues = np.array([outcome.pvalue for outcome in outcomes if isinstance(outcome, Summary)])
    adjusted = iter(_corrections.adjust(pvalues, method).tolist())
    rows = []
    for hypothesis, outcome in zip(parsed, outcomes, strict=True):
        x, y, z = (", ".join(map(runner.panel.name, side)) for side in hypothesis)
        if isinstance(outcome, Untestable):
            rows.append(Row(x, y, z, error=outcome.reason))
        else:
            pvalue = next(adjusted)
            rows.append(
                Row(
                    x,
                    y,
                    z,
                    adjusted_pvalue=pvalue,
                    reject=pvalue <= settings.alpha,
                    **outcome._asdict(),
                )
            )
    # The table can run its rows again, so it must not see later changes to the caller's arrays.
    kept = runner._replace(panel=runner.panel.copy())
    return ResultTable(tuple(rows), settings.alpha, method, parsed, kept)


class Summary(NamedTuple):
    """The little that is kept of each result, so that memory stays flat."""

    statistic: float
    pvalue: float
    correlation: float
    kind: str
    n_obs: int


def summarise(sample: Sample, workspace: Workspace) -> Summary:
    result = _procedure.run(sample, workspace)
    strongest = result.pairs[0]
    return Summary(
        result.statistic, result.pvalue, strongest.correlation, strongest.kind, result.n_obs
    )


def _every_pair(reader: Reader) -> list[Hypothesis]:
    columns = [(variable,) for variable in reader.every_column(least=2)]
    check_count(len(columns) * (len(columns) - 1) ** 2 // 2)
    pairs = list(itertools.combinations(columns, 2))
    alone = [Hypothesis(x, y, ()) for x, y in pairs]
    return alone + [Hypothesis(x, y, z) for x, y in pairs for z in columns if z not in (x, y)]


def _parse(reader: Reader, hypotheses: Iterable[Sequence[Any]]) -> list[Hypothesis]:
    parsed = []
    for item in itertools.islice(hypotheses, MAX_HYPOTHESES + 1):
        if not isinstance(item, tuple | list) or len(item) not in (2, 3):
            raise ValueError(f"each of hypotheses must be (x, y) or (x, y, z), got {item!r}")
        sides = zip((*item, None), "xyz", strict=False)
        parsed.append(
            Hypothesis(*(tuple(reader.variables(s, role, role != "z")) for s, role in sides))
        )
    check_count(len(parsed))
    if not parsed:
        raise ValueError(
            "hypotheses is empty; list at least one (x, y, z), or pass None for all pairs"
        )
    return parsed
