"""The first stage: a generous set of parents for each series."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from dgcm._aliases import Floats
from dgcm._data.dataset import Dataset
from dgcm._data.sample import Variable
from dgcm._methods.discovery.candidates import Candidate
from dgcm._methods.stepwise import choose_columns
from dgcm._threads import library_threads

# Squared t-statistics that admit a parent through its value, its size, or a drifting slope.
_BARS = 8.0, 14.0, 14.0
_MOST_PARENTS = 12
_ROWS_PER_PARENT = 20
_BLOCK_VALUES = 4_000_000


def most_parents(rows: int) -> int:
    return max(1, min(_MOST_PARENTS, rows // _ROWS_PER_PARENT))


def select_parents(
    anomalies: Mapping[int, Floats],
    dataset: Dataset,
    max_lag: int,
    allowed: Collection[Candidate],
    required: Collection[Candidate],
) -> dict[int, list[Variable]]:
    """Stepwise regression of each series' anomaly on the lagged anomalies of all."""
    lagged = [Variable(source, lag) for source in anomalies for lag in range(1, max_lag + 1)]
    rows = min(int(np.isfinite(anomaly).sum()) for anomaly in anomalies.values())
    parents = {}
    # These products are small, and idle BLAS threads would spin beside the tests that follow.
    with library_threads(1):
        gram = _gram(anomalies, dataset, lagged)
        for position, target in enumerate(anomalies):
            links = [Candidate(source, target, lag) for source, lag in lagged]
            barred = np.where([link in allowed for link in links], 0, np.inf)
            bars = np.concatenate(
                [*(barred + bar for bar in _BARS), np.full(len(anomalies), np.inf)]
            )
            forced = [index for index, link in enumerate(links) if link in required]
            own_rows = int(np.isfinite(anomalies[target]).sum())
            chosen = choose_columns(
                gram, 3 * len(lagged) + position, own_rows, bars, most_parents(rows), forced
            )
            parents[target] = list(dict.fromkeys(lagged[index % len(lagged)] for index in chosen))
    return parents


def _gram(anomalies: Mapping[int, Floats], dataset: Dataset, lagged: list[Variable]) -> Floats:
    """Of the lagged values, sizes and values times time, then the present values."""
    clock = dataset.clock
    own = {
        v: dataset.shift(anomalies[v.column], v) for v in lagged if v.column in dataset.calendars
    }
    rows, width = len(clock.ticks), 3 * len(lagged) + len(anomalies)
    drift = 2 * clock.ticks / clock.ticks.max() - 1
    centres = {source: np.nanmean(np.abs(anomaly)) for source, anomaly in anomalies.items()}
    size_centres = np.array([centres[source] for source, _ in lagged])[:, None]
    gram, block = np.zeros((width, width)), max(1000, _BLOCK_VALUES // width)
    reach = max(lag for _, lag in lagged)
    for start in range(0, rows, block):
        first = max(0, start - reach)
        window, fresh = slice(first, start + block), slice(start - first, None)
        part = clock.take(window)
        values = np.array(
            [
                own[v][window] if v in own else part.shift(anomalies[v.column][window], v.lag)
                for v in lagged
            ]
        )
        present = np.array([anomaly[window] for anomaly in anomalies.values()])
        forms = np.vstack([values, np.abs(values) - size_centres, values * drift[window], present])
        forms = np.nan_to_num(forms[:, fresh])
        gram += forms @ forms.T
    return gram
