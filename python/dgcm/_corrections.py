"""P-values adjusted for many tests."""

from __future__ import annotations

import numpy as np

from dgcm._types import Correction, Floats, check_choice

NAMES = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "none": "no correction",
}


def checked_correction(correction: Correction) -> str:
    correction = "none" if correction is None else correction
    check_choice("correction", correction, NAMES)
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
