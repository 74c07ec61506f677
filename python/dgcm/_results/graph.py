"""What `discover` returns."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._results.display import CORRECTIONS, Rows, Summarised, percent
from dgcm._results.independence import IndependenceResult
from dgcm._storage import Stored

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FIELDS = "lag", "directed", "strength", "pvalue", "adjusted_pvalue", "required"


@dataclass(frozen=True)
class Link(Stored):
    """`source`, `lag` rows earlier, informs `target` given the parents of both.

    Attributes
    ----------
    strength
        The signed average partial correlation of the strongest pair in `result`.
    required
        Whether the link is here because it was asked for, whatever its p-value.
    result
        The test of this link, which can be plotted.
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

    @property
    def directed(self) -> bool:
        """False for a same-time link, whose two ends are interchangeable."""
        return self.lag > 0


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Summarised, Stored):
    """Links between series, including those from a series' own past.

    Attributes
    ----------
    series
        The series that were searched.
    skipped
        The reason for each series, or ``(source, target, lag)``, that could not be tested.
    """

    _kind = "Graph"

    links: list[Link]
    series: tuple[Hashable, ...]
    skipped: dict[Hashable, str]
    max_lag: int
    alpha: float
    correction: str

    def to_pandas(self) -> PandasFrame:
        """A frame with one row for each link."""
        return to_pandas(self.links, ("source", "target", *_FIELDS))

    def to_networkx(self) -> networkx.MultiDiGraph:
        """A `MultiDiGraph` whose edges are keyed by lag; a same-time link goes both ways."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(self.series)
        for link in self.links:
            attributes = {name: getattr(link, name) for name in _FIELDS}
            graph.add_edge(link.source, link.target, key=link.lag, **attributes)
            if not link.directed:
                graph.add_edge(link.target, link.source, key=link.lag, **attributes)
        return graph

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the links between different series, labelled with their lags."""
        from dgcm._plots.graph import Edge, plot_graph

        edges = [Edge(k.source, k.target, k.lag, k.directed, k.strength) for k in self.links]
        return plot_graph(self.series, edges, ax)

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        def cells(link: Link) -> tuple[str, ...]:
            ends = str(link.source), "->" if link.directed else "--", str(link.target)
            adjusted = f"{link.adjusted_pvalue:.3g}" + " (required)" * link.required
            return *ends, str(link.lag), f"{link.strength:+.2f}", f"{link.pvalue:.3g}", adjusted

        own = sum(link.source == link.target for link in self.links)
        title = (
            f"{len(self.links) - own} links among {len(self.series)} series, and {own} from their "
            f"own past, up to lag {self.max_lag} at {percent(self.alpha)} "
            f"({CORRECTIONS[self.correction]})"
        )
        notes = [f"Skipped {name}: {reason}" for name, reason in self.skipped.items()]
        header = "source", "", "target", "lag", "strength", "p-value", "adjusted"
        return title, [cells(link) for link in self.links], notes[:10], header
