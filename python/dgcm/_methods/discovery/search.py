"""The search: select each series' parents, then test each link given the parents of both ends.

The idea is that of PCMCI (Runge et al., 2019).
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Unpack

import numpy as np

from dgcm import _core
from dgcm._aliases import Correction, Data, Entities, Floats, Times
from dgcm._checks import checked_int
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._errors import UntestableError
from dgcm._methods.discovery.candidates import (
    Candidate,
    Links,
    all_candidates,
    find_copies,
    order_by_content,
    parse_links,
)
from dgcm._methods.discovery.parents import select_parents
from dgcm._results.graph import Graph, Link
from dgcm._results.independence import IndependenceResult
from dgcm._testing.corrections import DEFAULT_CORRECTION, adjust, checked_correction
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import Tester, Untestable, check_count

MAX_LAGGED_SERIES = 2000
_SCREEN_DRAWS = 255
# A link whose screening p-value is above this, and above twice the level, is clearly absent.
_CLEARLY_ABSENT = 0.1

Parents = Mapping[int, Sequence[Variable]]


@takes_options
def discover(
    data: Data,
    *,
    max_lag: int,
    correction: Correction = DEFAULT_CORRECTION,
    forbidden: Links | None = None,
    required: Links | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Graph:
    """Finds which series inform which, and at what lag, beyond trends, seasons and each other.

    Lagged links are directed, and same-time links are not. Links between series and links from a
    series' own past are corrected separately, so that the second kind cannot pay for the first.

    Parameters
    ----------
    data
        A pandas, polars or Arrow frame, or an array. Columns that cannot be tested, or that
        repeat another, are reported in `Graph.skipped`.
    max_lag
        The longest lag, in rows.
    forbidden, required
        Links that are never tested, and links that are always conditioned on and reported. Each
        is ``(source, target, lag)``, or ``(source, target)`` for every lag from 1.
    correction, n_jobs, progress
        As in `independence_table`.
    time, entity, **options
        As in `independence_test`.
    """
    settings, method = checked_settings(**options), checked_correction(correction)
    max_lag = checked_int("max_lag", max_lag, 1)
    reader = Reader(data, time, entity)
    columns = [variable.column for variable in reader.every_column(least=2)]
    if len(columns) * max_lag > MAX_LAGGED_SERIES:
        raise ValueError(
            f"{len(columns)} series times max_lag={max_lag} exceed the limit of {MAX_LAGGED_SERIES}"
        )
    check_count(len(columns) ** 2 * max_lag)
    tester = Tester(dataset := reader.dataset(), settings, n_jobs, progress)
    key = {number: column.key for number, column in dataset.columns.items()}
    if len(set(key.values())) < len(key):
        raise ValueError("data has several columns with the same name; rename them")
    if (rows := len(dataset.clock.ticks)) < (needed := _core.rows_needed(2) + 2 * max_lag):
        raise UntestableError(
            f"data has {rows} rows, and max_lag={max_lag} needs at least {needed}"
        )
    barred = parse_links("forbidden", forbidden, dataset, max_lag)
    forced = parse_links("required", required, dataset, max_lag)
    for source, target, lag in barred & forced:
        raise ValueError(f"{(key[source], key[target], lag)} is both forbidden and required")

    anomalies, skipped = _usable_series(tester, columns)
    candidates = [link for link in all_candidates(list(anomalies), max_lag) if link not in barred]
    parents = select_parents(anomalies, dataset, max_lag, set(candidates), forced)
    outcomes = _test_links(tester, candidates, parents, forced)

    tested = {link: o for link, o in outcomes.items() if not isinstance(o, Untestable)}
    links = []
    for own_past in (False, True):
        family = sorted(link for link in tested if (link.source == link.target) == own_past)
        pvalues = np.array([getattr(tested[link], "pvalue", tested[link]) for link in family])
        for link, adjusted in zip(family, adjust(pvalues, method).tolist(), strict=True):
            result = tested[link]
            if isinstance(result, IndependenceResult) and (
                adjusted <= settings.alpha or link in forced
            ):
                ends, strength = (key[link.source], key[link.target]), result.pairs[0].correlation
                links.append(
                    Link(*ends, link.lag, strength, result.pvalue, adjusted, link in forced, result)
                )
    for (source, target, lag), outcome in outcomes.items():
        if isinstance(outcome, Untestable):
            skipped[key[source], key[target], lag] = outcome.reason
    series = tuple(key[number] for number in sorted(anomalies))
    return Graph(links, series, skipped, max_lag, settings.alpha, method)


def _usable_series(
    tester: Tester, columns: list[int]
) -> tuple[dict[int, Floats], dict[Hashable, str]]:
    """Each usable series less its trend and seasons, and why the others are not usable."""
    dataset = tester.dataset
    found = tester.innovations(dict.fromkeys(columns, ()), "Detrending")
    reasons = {n: one.reason for n, one in found.items() if isinstance(one, Untestable)}
    anomalies = {n: one for n, one in found.items() if not isinstance(one, Untestable)}
    if not anomalies:
        raise UntestableError(f"no column of data can be tested: {reasons[columns[0]]}")
    order = order_by_content(dataset, anomalies)
    for copy, original in find_copies(dataset, order).items():
        reasons[copy] = (
            f"{dataset.columns[copy].name!r} is a duplicate of {dataset.columns[original].name!r}"
        )
    usable = {number: anomalies[number] for number in order if number not in reasons}
    return usable, {dataset.columns[number].key: reasons[number] for number in sorted(reasons)}


def _test_links(
    tester: Tester, candidates: list[Candidate], parents: Parents, forced: set[Candidate]
) -> dict[Candidate, IndependenceResult | float | Untestable]:
    """A full result for each link that could be reported, and a bare p-value for the rest."""
    doubtful = [
        c for c in candidates if c not in forced and (c.source, c.lag) not in parents[c.target]
    ]
    absent = _clearly_absent(tester, doubtful, parents)
    hypotheses = {c: _given_both_parents(c, parents) for c in candidates if c not in absent}
    required = frozenset(hypotheses[c] for c in hypotheses if c in forced)
    task = functools.partial(_result_if_reported, required)
    outcomes = tester.map(task, list(hypotheses.values()), "Testing links", whole=not absent)
    return {**absent, **dict(zip(hypotheses, outcomes, strict=True))}


def _given_both_parents(link: Candidate, parents: Parents) -> Hypothesis:
    x = Variable(link.source, link.lag)
    shifted = (Variable(column, lag + link.lag) for column, lag in parents[link.source])
    z = tuple(v for v in dict.fromkeys([*parents[link.target], *shifted]) if v != x)
    return Hypothesis((x,), (Variable(link.target),), z)


def _result_if_reported(
    required: frozenset[Hypothesis], tester: Tester, hypothesis: Hypothesis
) -> IndependenceResult | float:
    result = tester.test(hypothesis)
    return result if result.reject or hypothesis in required else result.pvalue


def _clearly_absent(
    tester: Tester, links: list[Candidate], parents: Parents
) -> dict[Candidate, float]:
    """Screens links on one regression a series, given its own parents, which all links share."""
    dataset, settings = tester.dataset, tester.settings
    if settings.features != "linear":
        return {}
    found = tester.innovations(parents, "Regressing", whole=False)
    columns = {
        number: dataclasses.replace(dataset.columns[number], values=residual)
        for number, residual in found.items()
        if not isinstance(residual, Untestable)
    }
    links = [link for link in links if link.source in columns and link.target in columns]
    screen = tester.variant(
        dataclasses.replace(dataset, columns=columns),
        dataclasses.replace(settings, n_resamples=_SCREEN_DRAWS, alpha=0.5),
    )
    pairs = [Hypothesis((Variable(c.source, c.lag),), (Variable(c.target),)) for c in links]
    pvalues = screen.map(Tester.pvalue_of_innovations, pairs, "Screening links", whole=False)
    bar = max(_CLEARLY_ABSENT, 2 * settings.alpha)
    screened = zip(links, pvalues, strict=True)
    return {link: p for link, p in screened if not isinstance(p, Untestable) and p > bar}
