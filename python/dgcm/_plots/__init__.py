"""Figures. Matplotlib is an extra, so this package loads only when something is drawn."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("plots need matplotlib; install it, or dgcm's 'plot' extra") from error

from dgcm._plots.graph import plot_graph
from dgcm._plots.result import plot_residuals, plot_result
from dgcm._plots.table import plot_table

__all__ = ["plot_graph", "plot_residuals", "plot_result", "plot_table"]
