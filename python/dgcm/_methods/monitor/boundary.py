"""The anytime-valid p-value of the sequential GCM (Waudby-Smith and Ramdas, arXiv:2311.03343)."""

from __future__ import annotations

import math
import sys


def anytime_pvalue(squared_score: float, count: int, first: int) -> float:
    """1 - Ψ(k·G² - log(k/m)), with Ψ the χ² distribution function on three degrees of freedom."""
    if count < first or (excess := min(squared_score - math.log(count / first), 1e4)) <= 0:
        return 1.0
    tail = math.erfc(math.sqrt(excess / 2)) + math.sqrt(2 * excess / math.pi) * math.exp(
        -excess / 2
    )
    return max(tail, sys.float_info.min)
