"""What the sieve found, in words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

Finding = tuple[str, list[int], float | None]

_WORDS = {
    "trend": "trend",
    "season": "period {number:.5g}",
    "drifting season": "drifting season",
    "break": "break at {time}",
    "wave": "wave at {time}",
    "nonlinear": "nonlinear in {0}",
    "threshold": "threshold at {0} = {number:.4g}",
    "drift": "drifting effect of {0}",
    "index": "nonlinear in a sum of covariates",
    "interaction": "interaction of {0} and {1}",
}


def describe(
    findings: Iterable[Finding], names: Sequence[str], show_time: Callable[[float], str]
) -> tuple[str, ...]:
    def words(kind: str, columns: list[int], number: float | None) -> str:
        time = show_time(number or 0.0) if "{time}" in _WORDS[kind] else None
        return _WORDS[kind].format(*(names[c] for c in columns), number=number, time=time)

    return tuple(dict.fromkeys(words(*finding) for finding in findings))
