"""Which series and rows a search can use, and why not the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dgcm import _core
from dgcm._aliases import Bools
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Hypothesis, Variable
from dgcm._errors import UntestableError
from dgcm._methods.discovery.candidates import find_copies, order_by_content, standard
from dgcm._methods.discovery.terms import Design, usable_rows
from dgcm._testing.tester import Anomaly, Tester, Untestable


def wanted_rows(dataset: Dataset, flags: Sequence[Variable]) -> Bools:
    """The rows that `target_rows` marks; all of them without it."""
    if not flags:
        return np.ones(len(dataset.clock.ticks), dtype=bool)
    column = dataset.columns[flags[0].column]
    values = np.nan_to_num(dataset.shift(column.values, flags[0]))
    if len(flags) > 1 or column.problem or column.levels or not np.isin(values, (0, 1)).all():
        raise ValueError("target_rows must hold True or False for each row of data")
    if (count := int(values.sum())) < (needed := _core.rows_needed(2)):
        raise UntestableError(f"target_rows marks {count} rows, and at least {needed} are needed")
    return np.asarray(values == 1)


def design_of(
    tester: Tester, series: Sequence[int], drivers: Sequence[Variable], max_lag: int, wanted: Bools
) -> tuple[Design, dict[int, str]]:
    """The design of the usable series, and the reason for each of the others."""
    dataset = tester.dataset
    if drivers:
        # A fault in z would spoil every test, so it is raised.
        dataset.sample(Hypothesis((), (), tuple(drivers)))
    numeric = [v.column for v in drivers if not dataset.columns[v.column].levels]
    numeric = list(dict.fromkeys(numeric))
    found = tester.anomalies([*series, *numeric])
    anomalies = {n: one for n, one in found.items() if not isinstance(one, Untestable)}
    reasons = {n: one.reason for n in series if isinstance(one := found[n], Untestable)}
    for column in set(numeric).difference(anomalies):
        values = standard(dataset.columns[column].values)
        anomalies[column] = Anomaly(values, np.ones(len(values)))

    order = order_by_content(dataset, set(series).difference(reasons))
    for copy, original in find_copies(dataset, numeric + order).items():
        if copy in order:
            names = dataset.columns[copy].name, dataset.columns[original].name
            reasons[copy] = "{!r} is a duplicate of {!r}".format(*names)
    rows = {n: usable_rows(dataset, n, max_lag, wanted) for n in order if n not in reasons}
    for column, (usable, _) in rows.items():
        if (count := int(usable.sum())) < _core.MIN_ROWS:
            name = dataset.columns[column].name
            reasons[column] = f"{name!r} has only {count} rows to explain that follow another value"
    if not (rows := {n: usable for n, usable in rows.items() if n not in reasons}):
        raise UntestableError(f"no column of data can be tested: {reasons[series[0]]}")
    return Design(dataset, anomalies, rows, drivers, max_lag), reasons
