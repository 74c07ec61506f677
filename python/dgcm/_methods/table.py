"""Many hypotheses at once, with a correction."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np

from dgcm._aliases import Correction, Data, Entities, Times
from dgcm._data.lags import Columns
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis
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
    dataset = reader.dataset()
    outcomes = Tester(dataset, settings, n_jobs, progress).map(Tester.summary, parsed, "Testing")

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
    rerun = Rerun(dataset.copy(), settings, n_jobs, parsed)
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
