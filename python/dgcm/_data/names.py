"""Names that tell columns and units apart, so that none is merged or split by accident."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from dgcm._data.clock import Panel
from dgcm._data.columns import Column


def distinct_names(names: Iterable[str]) -> list[str]:
    """A second "z" becomes "z (2)", or the next such name that is free."""
    given = list(names)
    taken, counts, distinct = set(given), Counter[str](), []
    for name in given:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return distinct


def with_distinct_names(columns: Mapping[int, Column]) -> dict[int, Column]:
    """One series that was passed twice, as for its lags, keeps its one name."""
    counts = Counter(column.name for column in columns.values())
    identities = {
        number: (column.name, column.values.tobytes() if counts[column.name] > 1 else b"")
        for number, column in columns.items()
    }
    series = dict.fromkeys(identities.values())
    names = dict(zip(series, distinct_names(name for name, _ in series), strict=True))
    return {n: replace(column, name=names[identities[n]]) for n, column in columns.items()}


def check_spelt_alike(panel: Panel) -> None:
    """Refuses two units that never share a time, if only case, spaces or a dot part their names."""
    seen: dict[str, int] = {}
    starts = np.searchsorted(panel.unit, np.arange(len(panel.names) + 1))
    for unit, name in enumerate(panel.names.tolist()):
        bare = re.sub(r"\s|\.(?!\w)", "", unicodedata.normalize("NFKC", str(name)).casefold())
        if (other := seen.setdefault(bare, unit)) != unit:
            own, others = (panel.period[slice(*starts[one : one + 2])] for one in (unit, other))
            if not np.isin(own, others).any():
                raise ValueError(
                    f"the units {str(panel.names[other])!a} and {str(name)!a} look like one; "
                    "spell them alike, or rename one of them"
                )
