"""What `discover` returns."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

import numpy as np

from dgcm._aliases import Array
from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._results.display import CORRECTIONS, Rows, Summarised, percent
from dgcm._results.independence import IndependenceResult
from dgcm._storage import Stored

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FIELDS = "lag", "directed", "strength", "pvalue", "adjusted_pvalue", "required", "form"


@dataclass(frozen=True)
class Candidate(Stored):
    """A link that was considered, whether or not it was reported. A same-time pair comes once.

    Attributes
    ----------
    strength, pvalue
        The partial correlation given the target's other parents, and its unadjusted p-value.
    tested
        Whether these come from the test. Otherwise the search set the link aside, and they come
        from its least squares.
    """

    _kind = "Candidate"

    source: Hashable
    target: Hashable
    lag: int
    strength: float
    pvalue: float
    tested: bool


@dataclass(frozen=True)
class Link(Stored):
    """`source`, `lag` rows earlier, informs `target` given the other parents of `target`.

    Attributes
    ----------
    strength
        The signed average partial correlation, in the link's `form`.
    pvalue, adjusted_pvalue
        That of `result`; and adjusted for all links and forms that were searched.
    required
        Whether the link is here because it was asked for, whatever its p-value.
    result
        The test of this link, which can be plotted.
    oriented
        Whether this is a same-time link whose direction was found or given.
    form
        How the source acts most clearly: "linear", "size", "curve", "bump", "drift" or "product".
    """

    _kind = "Link"

    source: Hashable
    target: Hashable
    lag: int
    strength: float
    pvalue: float
    adjusted_pvalue: float
    required: bool
    result: IndependenceResult = field(repr=False, compare=False)
    oriented: bool = False
    form: str = "linear"

    @property
    def directed(self) -> bool:
        """False for a same-time link whose two ends are interchangeable."""
        return self.lag > 0 or self.oriented

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """Of `strength`, without an allowance for the search that found this link."""
        pair = min(self.result.pairs, key=lambda pair: abs(pair.correlation - self.strength))
        return pair.confidence_interval


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Summarised, Stored):
    """Links between series, including those from a series' own past.

    Attributes
    ----------
    series
        The series that were searched.
    skipped
        The reason for each series, or ``(source, target, lag)``, that could not be tested.
    candidates
        A `Candidate` for every link that was considered.
    """

    _kind = "Graph"

    links: list[Link]
    series: tuple[Hashable, ...]
    skipped: dict[Hashable, str]
    max_lag: int
    alpha: float
    correction: str
    candidates: tuple[Candidate, ...] = ()

    def to_pandas(self, candidates: bool = False) -> PandasFrame:
        """A row for each link, with `low` and `high`, or for each of the `candidates`."""
        if candidates:
            return to_pandas(self.candidates, [one.name for one in fields(Candidate)])
        return to_pandas(self.links, ("source", "target", *_FIELDS, "confidence_interval"))

    def to_networkx(self) -> networkx.MultiDiGraph:
        """A `MultiDiGraph` whose edges are keyed by lag; an undirected link goes both ways."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(self.series)
        for link in self.links:
            attributes = {name: getattr(link, name) for name in _FIELDS}
            graph.add_edge(link.source, link.target, key=link.lag, **attributes)
            if not link.directed:
                graph.add_edge(link.target, link.source, key=link.lag, **attributes)
        return graph

    def to_tigramite(self) -> dict[str, Array]:
        """The arrays `graph`, `val_matrix` and `p_matrix`, as tigramite's searches return them.

        Each is indexed by source, target and lag, with the series in the order of `series`.
        """
        place = {name: number for number, name in enumerate(self.series)}
        shape = len(place), len(place), self.max_lag + 1
        marks, strengths, pvalues = np.full(shape, "", "<U3"), np.zeros(shape), np.ones(shape)
        every: list[Candidate | Link] = [*self.candidates, *self.links]
        for one in every:
            i, j = place[one.source], place[one.target]
            for cell in [(i, j, one.lag)] if one.lag else [(i, j, 0), (j, i, 0)]:
                strengths[cell], pvalues[cell] = one.strength, one.pvalue
        for link in self.links:
            i, j = place[link.source], place[link.target]
            marks[i, j, link.lag] = "-->" if link.directed else "o-o"
            if not link.lag:
                marks[j, i, 0] = "<--" if link.directed else "o-o"
        return {"graph": marks, "val_matrix": strengths, "p_matrix": pvalues}

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the links between different series, labelled with their lags."""
        from dgcm._plots.graph import Edge, plot_graph

        edges = [Edge(k.source, k.target, k.lag, k.directed, k.strength) for k in self.links]
        return plot_graph(self.series, edges, ax)

    def plot_candidates(self, ax: Axes | None = None) -> Figure:
        """Draws the strength of every link between different series against its lag."""
        from dgcm._plots.candidates import Point, plot_candidates

        reported = {(link.source, link.target, link.lag): link for link in self.links}
        points = []
        # A graph that an earlier version stored has its links, and no candidates.
        every: Sequence[Candidate | Link] = self.candidates or self.links
        for one in every:
            if one.source != one.target:
                link = reported.get((one.source, one.target, one.lag))
                mark = "→" if link and link.directed else "–"
                label = f"{one.source} {mark} {one.target}" if link else None
                points.append(Point(one.lag, one.strength, label))
        return plot_candidates(points, self.max_lag, ax)

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        def cells(link: Link) -> tuple[str, ...]:
            ends = str(link.source), "->" if link.directed else "--", str(link.target)
            adjusted = f"{link.adjusted_pvalue:.3g}" + " (required)" * link.required
            strength = f"{link.strength:+.2f}" + f" ({link.form})" * (link.form != "linear")
            return *ends, str(link.lag), strength, f"{link.pvalue:.3g}", adjusted

        own = sum(link.source == link.target for link in self.links)
        title = (
            f"{len(self.links) - own} links among {len(self.series)} series, and {own} from their "
            f"own past, up to lag {self.max_lag} at {percent(self.alpha)} "
            f"({CORRECTIONS[self.correction]})"
        )
        notes = [f"Skipped {name}: {reason}" for name, reason in self.skipped.items()]
        header = "source", "", "target", "lag", "strength", "p-value", "adjusted"
        return title, [cells(link) for link in self.links], notes[:10], header
