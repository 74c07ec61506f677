"""Names that tell columns apart, so that nothing keyed or reported by name is merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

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
