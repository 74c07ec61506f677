"""Lagged dependence graphs."""

from dgcm._discovery.graph import Graph, Link
from dgcm._discovery.search import discover

__all__ = ["Graph", "Link", "discover"]
