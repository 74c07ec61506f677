"""`discover`: a search proposes links, and the test decides which are reported."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Unpack

import numpy as np

from dgcm import _core
from dgcm._aliases import Correction, Data, Entities, Floats, Times
from dgcm._checks import checked_float, checked_int
from dgcm._data.lags import Columns
from dgcm._data.reader import Reader
from dgcm._errors import UntestableError
from dgcm._methods.discovery.candidates import Edge, Knowledge, Links, read_knowledge
from dgcm._methods.discovery.confirmation import Verdict, confirm, is_exhaustive
from dgcm._methods.discovery.forms import penalties_of
from dgcm._methods.discovery.parents import Parents
from dgcm._methods.discovery.proposals import Proposal, proposals
from dgcm._methods.discovery.series import design_of, wanted_rows
from dgcm._methods.discovery.structure import find_structure
from dgcm._results.graph import Candidate, Graph, Link
from dgcm._testing.corrections import DEFAULT_CORRECTION, adjust, checked_correction
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import Tester, Untestable, check_count
from dgcm._threads import library_threads

MAX_LAGGED_SERIES = 2000
# A same-time link stands for both directions and for every effect that is faster than the rows, so
# it gets the error rate of this many lagged ones.
_SAME_TIME_WEIGHT = 4


@takes_options
def discover(
    data: Data,
    *,
    max_lag: int,
    z: Columns | None = None,
    min_strength: float = 0.0,
    target_rows: Columns | None = None,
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

    Lagged links may be curved, drift, or act through sizes and products. A same-time link has a
    direction where the data determine one. Links between series and links from a series' own past
    are corrected separately, so that the second kind cannot pay for the first.

    Parameters
    ----------
    data
        A pandas, polars or Arrow frame, or an array. Columns that cannot be tested, or that
        repeat another, are reported in `Graph.skipped`.
    max_lag
        The longest lag, in rows.
    z
        Known drivers, as names or values. Every test is given them, and their lags up to `max_lag`
        where those matter. They are not part of the graph.
    min_strength
        Leaves out the links whose partial correlation is smaller than this in size.
    target_rows
        True on the rows to explain, such as those of one season; or the name of such a column.
        Their lags may lie outside them.
    forbidden, required
        Links that are never tested, and links that are always conditioned on and reported. Each
        is ``(source, target, lag)``, and holds for that direction only. ``(source, target)``
        forbids every lag from 0, and requires every lag from 1.
    correction, n_jobs, progress
        As in `independence_table`.
    time, entity, **options
        As in `independence_test`.
    """
    settings, method = checked_settings(**options), checked_correction(correction)
    max_lag = checked_int("max_lag", max_lag, 1)
    if not 0 <= checked_float("min_strength", min_strength) <= 1:
        raise ValueError(f"min_strength must be from 0 to 1, got {min_strength}")
    reader = Reader(data, time, entity)
    columns = [variable.column for variable in reader.every_column(least=2)]
    drivers = reader.variables(z, "z", required=False)
    # In a list, True and False would be taken for the numbers of columns.
    marks = np.asarray(target_rows) if isinstance(target_rows, list) else target_rows
    flags = reader.variables(marks, "target_rows", required=target_rows is not None)
    series = [one for one in columns if one not in {v.column for v in drivers + flags}]
    if len(series) < 2:
        raise ValueError("data needs at least 2 series besides those in z and target_rows")
    if (count := len(series) + len(drivers)) * max_lag > MAX_LAGGED_SERIES:
        raise ValueError(
            f"{count} series times max_lag={max_lag} exceed the limit of {MAX_LAGGED_SERIES}"
        )
    check_count(len(series) ** 2 * max_lag)
    tester = Tester(dataset := reader.dataset(), settings, n_jobs, progress)
    keys = {number: dataset.columns[number].key for number in series}
    if len(set(keys.values())) < len(keys):
        raise ValueError("data has several columns with the same name; rename them")
    if (rows := len(dataset.clock.ticks)) < (needed := _core.rows_needed(2) + 2 * max_lag):
        raise UntestableError(
            f"data has {rows} rows, and max_lag={max_lag} needs at least {needed}"
        )
    knowledge = read_knowledge(forbidden, required, keys, max_lag)
    wanted = wanted_rows(dataset, flags)

    design, unusable = design_of(tester, series, drivers, max_lag, wanted)
    knowledge = knowledge.among(set(design.series))
    # These products are small, and idle BLAS threads would spin beside the tests that follow.
    with library_threads(1):
        penalties = penalties_of(design, settings.alpha, corrected=method != "none")
        parents = Parents(design, knowledge, penalties)
        structure = find_structure(parents)
        proposed = sorted(proposals(parents, structure))
    every = is_exhaustive(settings)
    shortlist = [one for one in proposed if every or one.terms or one.edge in knowledge.required]
    outcomes = confirm(tester, parents, structure.fits, shortlist, wanted)

    skipped = {keys[number]: reason for number, reason in sorted(unusable.items())}
    verdicts = {}
    for (edge, *_), outcome in zip(shortlist, outcomes, strict=True):
        if isinstance(outcome, Untestable):
            skipped[keys[edge.source], keys[edge.target], edge.lag] = outcome.reason
        else:
            verdicts[edge] = outcome
    links, candidates = _report(proposed, verdicts, keys, knowledge, settings.alpha, method)
    links = [link for link in links if link.required or abs(link.strength) >= min_strength]
    names = tuple(keys[number] for number in sorted(design.series))
    return Graph(links, names, skipped, max_lag, settings.alpha, method, candidates)


def _report(
    proposed: Sequence[Proposal],
    verdicts: Mapping[Edge, Verdict],
    keys: Mapping[int, Hashable],
    knowledge: Knowledge,
    alpha: float,
    method: str,
) -> tuple[list[Link], tuple[Candidate, ...]]:
    every_adjusted = _adjusted([one.edge for one in proposed], verdicts, method)
    links, candidates = [], []
    for proposal, adjusted in zip(proposed, every_adjusted.tolist(), strict=True):
        edge, verdict = proposal.edge, verdicts.get(proposal.edge)
        source, target = edge[:2] if proposal.directed else sorted(edge[:2])
        found = verdict or proposal
        shared = keys[source], keys[target], edge.lag, found.strength, found.pvalue
        candidates.append(Candidate(*shared, tested=verdict is not None))
        required = edge in knowledge.required
        if verdict and verdict.result and (required or adjusted <= alpha):
            oriented, form = proposal.directed and not edge.lag, verdict.form.value
            links.append(Link(*shared, adjusted, required, verdict.result, oriented, form))
    return sorted(links, key=lambda link: link.source == link.target), tuple(candidates)


def _adjusted(edges: Sequence[Edge], verdicts: Mapping[Edge, Verdict], method: str) -> Floats:
    """Links that were not tested count too, and can never pass, so the search only loses links.

    The weights average one within each family, which keeps its false discovery rate.
    """
    pvalues = np.array([verdicts[edge].charged if edge in verdicts else np.inf for edge in edges])
    weights = np.array([1 if edge.lag else _SAME_TIME_WEIGHT for edge in edges])
    own_past = np.array([edge.source == edge.target for edge in edges], dtype=bool)
    for family in filter(np.any, (own_past, ~own_past)):
        shares = weights[family] / weights[family].mean() if method in ("bh", "by") else 1
        pvalues[family] = adjust(pvalues[family] / shares, method)
    return pvalues
