"""The search: select each series' parents, then test each link given the parents of both ends.

The idea is that of PCMCI (Runge et al., 2019).
"""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from dgcm import _corrections, _engine, _procedure
from dgcm._batch import Hypothesis, Runner, Untestable, check_count
from dgcm._discovery.candidates import (
    Candidate,
    all_candidates,
    find_copies,
    order_by_content,
    parse_links,
)
from dgcm._discovery.graph import Graph, Link
from dgcm._discovery.parents import select_parents
from dgcm._features import linear_products
from dgcm._innovations import innovations
from dgcm._input import Reader, Sample, Variable
from dgcm._regression.residuals import Residuals, Workspace
from dgcm._result import IndependenceResult
from dgcm._settings import Options, checked_settings
from dgcm._types import Correction, Floats, UntestableError, checked_int

MAX_LAGGED_SERIES = 2000
_SCREEN_DRAWS = 255
# A link whose screening p-value is above this, and above twice the level, is clearly absent.
_CLEARLY_ABSENT = 0.1

Parents = Mapping[int, Sequence[Variable]]


def discover(
    data: Any,
    *,
    max_lag: int,
    correction: Correction = "bh",
    forbidden: Iterable[Any] | None = None,
    required: Iterable[Any] | None = None,
    time: Any = None,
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
    time, **options
        As in `independence_test`.
    """
    settings, method = checked_settings(**options), _corrections.checked_correction(correction)
    max_lag = checked_int("max_lag", max_lag, 1)
    reader = Reader(data, time)
    columns = [variable.column for variable in reader.every_column(least=2)]
    if len(columns) * max_lag > MAX_LAGGED_SERIES:
        raise ValueError(
            f"{len(columns)} series times max_lag={max_lag} exceed the limit of {MAX_LAGGED_SERIES}"
        )
    check_count(len(columns) ** 2 * max_lag)
    runner = Runner(panel := reader.panel(), settings, n_jobs, progress)
    key = {number: column.key for number, column in panel.columns.items()}
    if len(set(key.values())) < len(key):
        raise ValueError("data has several columns with the same name; rename them")
    if (rows := len(panel.clock.ticks)) < (needed := _engine.rows_needed(2) + 2 * max_lag):
        raise UntestableError(
            f"data has {rows} rows, and max_lag={max_lag} needs at least {needed}"
        )
    barred = parse_links("forbidden", forbidden, panel, max_lag)
    forced = parse_links("required", required, panel, max_lag)
    for source, target, lag in barred & forced:
        raise ValueError(f"{(key[source], key[target], lag)} is both forbidden and required")

    anomalies, skipped = _usable_series(runner, columns)
    candidates = [link for link in all_candidates(list(anomalies), max_lag) if link not in barred]
    parents = select_parents(anomalies, panel.clock, max_lag, set(candidates), forced)
    outcomes = _test_links(runner, candidates, parents, forced)

    tested = {link: o for link, o in outcomes.items() if not isinstance(o, Untestable)}
    links = []
    for own_past in (False, True):
        family = sorted(link for link in tested if (link.source == link.target) == own_past)
        pvalues = np.array([getattr(tested[link], "pvalue", tested[link]) for link in family])
        for link, adjusted in zip(
            family, _corrections.adjust(pvalues, method).tolist(), strict=True
        ):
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
    runner: Runner, columns: list[int]
) -> tuple[dict[int, Floats], dict[Hashable, str]]:
    """Each usable series less its trend and seasons, and why the others are not usable."""
    panel = runner.panel
    found = innovations(runner, dict.fromkeys(columns, ()), "Detrending")
    reasons = {n: one.reason for n, one in found.items() if isinstance(one, Untestable)}
    anomalies = {n: one for n, one in found.items() if not isinstance(one, Untestable)}
    if not anomalies:
        raise UntestableError(f"no column of data can be tested: {reasons[columns[0]]}")
    order = order_by_content(panel, anomalies)
    for copy, original in find_copies(panel, order).items():
        reasons[copy] = (
            f"{panel.columns[copy].name!r} is a duplicate of {panel.columns[original].name!r}"
        )
    usable = {number: anomalies[number] for number in order if number not in reasons}
    return usable, {panel.columns[number].key: reasons[number] for number in sorted(reasons)}


def _test_links(
    runner: Runner, candidates: list[Candidate], parents: Parents, forced: set[Candidate]
) -> dict[Candidate, IndependenceResult | float | Untestable]:
    """A full result for each link that could be reported, and a bare p-value for the rest."""
    doubtful = [
        c for c in candidates if c not in forced and (c.source, c.lag) not in parents[c.target]
    ]
    outcomes: dict[Candidate, IndependenceResult | float | Untestable] = {}
    outcomes.update(_clearly_absent(runner, doubtful, parents))
    for task, links in (
        (_result_if_rejected, [c for c in candidates if c not in outcomes and c not in forced]),
        (_procedure.run, [c for c in candidates if c in forced]),
    ):
        hypotheses = [_given_both_parents(link, parents) for link in links]
        outcomes.update(zip(links, runner.map(task, hypotheses, "Testing links"), strict=True))
    return outcomes


def _given_both_parents(link: Candidate, parents: Parents) -> Hypothesis:
    x = Variable(link.source, link.lag)
    shifted = (Variable(column, lag + link.lag) for column, lag in parents[link.source])
    z = tuple(v for v in dict.fromkeys([*parents[link.target], *shifted]) if v != x)
    return Hypothesis((x,), (Variable(link.target),), z)


def _result_if_rejected(sample: Sample, workspace: Workspace) -> IndependenceResult | float:
    result = _procedure.run(sample, workspace)
    return result if result.reject else result.pvalue


def _clearly_absent(
    runner: Runner, links: list[Candidate], parents: Parents
) -> dict[Candidate, float]:
    """Screens links on one regression a series, given its own parents, which all links share."""
    panel, settings = runner.panel, runner.settings
    if settings.features != "linear":
        return {}
    found = innovations(runner, parents, "Regressing")
    columns = {
        number: dataclasses.replace(panel.columns[number], values=residual)
        for number, residual in found.items()
        if not isinstance(residual, Untestable)
    }
    links = [link for link in links if link.source in columns and link.target in columns]
    screen = runner._replace(
        panel=dataclasses.replace(panel, columns=columns),
        settings=dataclasses.replace(settings, n_resamples=_SCREEN_DRAWS, alpha=0.5),
    )
    pairs = [Hypothesis((Variable(c.source, c.lag),), (Variable(c.target),), ()) for c in links]
    bar = max(_CLEARLY_ABSENT, 2 * settings.alpha)
    pvalues = zip(links, screen.map(_screening_pvalue, pairs, "Screening links"), strict=True)
    return {link: p for link, p in pvalues if not isinstance(p, Untestable) and p > bar}


def _screening_pvalue(sample: Sample, workspace: Workspace) -> float:
    products = linear_products(Residuals([sample.x[0].values], [sample.y[0].values]))
    return float(_procedure.run_core(products, workspace.settings, 1)["pvalue"])
