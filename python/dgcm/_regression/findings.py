"""What the sieve found, in words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from dgcm._core import Finding
from dgcm._data.calendar import Calendar

_WORDS = {
    "trend": "trend",
    "season": "period {period:.5g}",
    "time of day": "time of day",
    "drifting season": "drifting season",
    "break": "break at {time}",
    "wave": "wave at {time}",
    "nonlinear": "nonlinear in {0}",
    "threshold": "threshold at {0} = {value:.4g}",
    "drift": "drifting effect of {0}",
    "index": "nonlinear in a sum of covariates",
    "interaction": "interaction of {0} and {1}",
    "period effects": "period effects",
    "own slopes": "slopes that differ between units",
    "own loadings": "period effects that differ in size between units",
    "own breaks": "breaks at each unit's own times",
    "own terms": "seasons, breaks or curves in {value:.0f} of the units",
}
_SEASONS = "time of year", "day of week", "time of day"


def describe(
    findings: Iterable[Finding],
    names: Sequence[str],
    show_time: Callable[[float], str],
    calendar: Calendar | None = None,
) -> tuple[str, ...]:
    def words(finding: Finding) -> str:
        if calendar and (dated := _in_calendar_words(finding, calendar)):
            return dated
        return _WORDS[finding.kind].format(
            *(names[column] for column in finding.columns),
            period=finding.period,
            value=finding.value,
            time=None if finding.tick is None else show_time(finding.tick),
        )

    return tuple(dict.fromkeys(map(words, findings)))


def _in_calendar_words(finding: Finding, calendar: Calendar) -> str | None:
    if finding.period in calendar.periods:
        return _SEASONS[calendar.periods.index(finding.period)]
    if finding.code is None:
        return None
    code = calendar.codes[finding.code]
    if finding.levels is None or code.kind == "weekday":
        return code.name
    return " to ".join(dict.fromkeys(map(code.name_of, finding.levels)))
