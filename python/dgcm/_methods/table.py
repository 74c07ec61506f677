"""Many hypotheses at once, with a correction."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Literal, Unpack

import numpy as np

from dgcm._aliases import Correction, Data, Entities, Times
from dgcm._data.lags import Columns
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis
from dgcm._methods.granger import named_lags, summary_in_table
from dgcm._methods.result_table import Rerun, ResultTable, Row
from dgcm._testing.corrections import DEFAULT_CORRECTION, adjust, checked_correction
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import MAX_HYPOTHESES, Summary, Tester, Untestable, check_count


@takes_options
def independence_table(
    data: Data,
    hypotheses: Iterable[Sequence[Columns | None]] | None = None,
    *,
    correction: Correction = DEFAULT_CORRECTION,
    time: Times | None = None,
    entity: Entities | None = None,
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
        By default, the number configured there, or else every core.
    progress
        Whether to show a progress bar. By default, when the work is long and someone is watching.
    time, entity, **options
        As in `independence_test`.
    """
    settings, method = checked_settings(**options), checked_correction(correction)
    reader = Reader(data, time, entity)
    parsed = _every_pair(reader) if hypotheses is None else _parse(reader, hypotheses)
    return _table(Rerun(reader.dataset(), settings, n_jobs, parsed), method, progress)


@takes_options
def granger_table(
    data: Data,
    *,
    lags: int | Iterable[int] | Literal["auto"] = 1,
    controls: Columns | None = None,
    correction: Correction = DEFAULT_CORRECTION,
    time: Times | None = None,
    entity: Entities | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> ResultTable:
    """Runs `granger_test` on every ordered pair of columns, and adjusts the p-values.

    In each row, `x` is the cause and `y` the effect, and `lag` the strongest lag.

    Parameters
    ----------
    lags
        As in `granger_test`.
    controls
        Series whose past every test is given, unless they are its cause or effect. Name all the
        columns to keep only direct links; by default, each pair is tested alone.
    data, correction, time, entity, n_jobs, progress, **options
        As in `independence_table`.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).standard_normal((2, 500))
    >>> table = granger_table({"a": a, "b": b + 0.5 * np.roll(a, 1)})
    >>> [(row.x, row.y) for row in table if row.reject]
    [('a', 'b')]
    """
    settings, method = checked_settings(**options), checked_correction(correction)
    named, reader = named_lags(lags), Reader(data, time, entity)
    series = reader.every_column(least=2)
    check_count(len(series) * (len(series) - 1))
    given = reader.variables(controls, "controls", required=False)
    # With the effect in Z, the tests that condition on the same past run together and share it.
    rows = [
        Hypothesis((cause,), (effect,), (effect, *(v for v in given if v not in (cause, effect))))
        for cause, effect in itertools.permutations(series, 2)
    ]
    return _table(Rerun(reader.dataset(), settings, n_jobs, rows, named), method, progress)


def _table(question: Rerun, method: str, progress: bool | None) -> ResultTable:
    dataset, settings, n_jobs, parsed, lags = question
    task = Tester.summary if lags is None else functools.partial(summary_in_table, lags)
    outcomes = Tester(dataset, settings, n_jobs, progress).map(task, parsed, "Testing")

    pvalues = np.array([outcome.pvalue for outcome in outcomes if isinstance(outcome, Summary)])
    adjusted = iter(adjust(pvalues, method).tolist())
    rows = []
    for hypothesis, outcome in zip(parsed, outcomes, strict=True):
        x, y, z = (", ".join(map(dataset.name, side)) for side in hypothesis)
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
    rerun = question._replace(dataset=dataset.copy())
    return ResultTable(tuple(rows), settings.alpha, method, rerun)


def _every_pair(reader: Reader) -> list[Hypothesis]:
    columns = [(variable,) for variable in reader.every_column(least=2)]
    check_count(len(columns) * (len(columns) - 1) ** 2 // 2)
    pairs = list(itertools.combinations(columns, 2))
    alone = [Hypothesis(x, y) for x, y in pairs]
    return alone + [Hypothesis(x, y, z) for x, y in pairs for z in columns if z not in (x, y)]


def _parse(reader: Reader, hypotheses: Iterable[Sequence[Columns | None]]) -> list[Hypothesis]:
    parsed = []
    for item in itertools.islice(hypotheses, MAX_HYPOTHESES + 1):
        if not isinstance(item, tuple | list) or len(item) not in (2, 3):
            raise ValueError(f"each of hypotheses must be (x, y) or (x, y, z), got {item!r}")
        parsed.append(reader.hypothesis(*item))
    check_count(len(parsed))
    if not parsed:
        raise ValueError(
            "hypotheses is empty; list at least one (x, y, z), or pass None for all pairs"
        )
    return parsed
