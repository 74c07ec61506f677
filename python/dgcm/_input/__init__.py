"""From users' arrays and frames to one aligned sample."""

from dgcm._input.panel import Panel, Sample, Variable
from dgcm._input.reader import Reader
from dgcm._input.shifts import Shifted, lag, lead

__all__ = ["Panel", "Reader", "Sample", "Shifted", "Variable", "lag", "lead"]
