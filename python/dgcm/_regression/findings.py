"""What the sieve found, in words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from dgcm._core import Finding

_WORDS = {
    "trend": "trend",
    "season": "period {period:.5g}",
    "drifting season": "drifting season",
    "break": "break at {time}",
    "wave": "wave at {time}",
    "nonlinear": "nonlinear in {0}",
    "threshold": "threshold at {0} = {value:.4g}",
    "drift": "drifting effect of {0}",
    "index": "nonlinear in a sum of covariates",
    "interaction": "interaction of {0} and {1}",
}


def describe(
    findings: Iterable[Finding], names: Sequence[str], show_time: Callable[[float], str]
) -> tuple[str, ...]:
    def words(finding: Finding) -> str:
        return _WORDS[finding.kind].format(
            *(names[column] for column in finding.columns),
            period=finding.period,
            value=finding.value,
            time=None if finding.tick is None else show_time(finding.tick),
        )

    return tuple(dict.fromkeys(map(words, findings)))
