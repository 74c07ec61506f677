"""P-values adjusted for many tests."""

from __future__ import annotations

import numpy as np

from dgcm._aliases import Correction, Floats
from dgcm._checks import check_choice
from dgcm._results.display import CORRECTIONS

DEFAULT_CORRECTION: Correction = "bh"


def checked_correction(correction: Correction) -> str:
    correction = "none" if correction is None else correction
    check_choice("correction", correction, CORRECTIONS)
    return correction


def adjust(pvalues: Floats, correction: str) -> Floats:
    order = np.argsort(pvalues)
    ordered, count = pvalues[order], len(pvalues)
    ranks = np.arange(1, count + 1)
    if correction == "holm":
        ordered = np.maximum.accumulate(ordered * ranks[::-1])
    elif correction != "none":
        dependence = np.sum(1 / ranks) if correction == "by" else 1
        ordered = np.minimum.accumulate((ordered * (dependence * count / ranks))[::-1])[::-1]
    adjusted = np.empty(count)
    adjusted[order] = np.minimum(ordered, 1)
    return adjusted
