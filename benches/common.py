"""What the benchmark scripts share: repeated runs, timing, and tables."""

import argparse
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator

FIGURES = Path(__file__).parents[1] / "docs" / "figures"

Trial = Callable[[Generator], Any]


def run_sections(doc: str, sections: Sequence[Callable[[argparse.Namespace], None]]) -> None:
    """Runs the sections named on the command line, or all of them."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(named)}")
    parser.add_argument("--runs", type=int, default=500, help="for the quickest simulations")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--data", type=Path, help="the folder of real data")
    arguments = parser.parse_args()
    for name in arguments.sections or named:
        if name not in named:
            parser.error(f"no section {name!r}")
        print(f"\n## {name}\n", flush=True)
        named[name](arguments)


def averages(trials: dict[Any, Trial], runs: int, seed: int) -> dict[Any, Any]:
    """The mean of each trial's outcome, on a stream of its own. NaN outcomes are left out."""

    def average(key: Any, trial: Trial) -> Any:
        rng = np.random.default_rng([seed, zlib.crc32(repr(key).encode())])
        return np.nanmean(np.array([trial(rng) for _ in range(runs)], dtype=float), axis=0)

    means = Parallel(n_jobs=-1)(delayed(average)(*item) for item in trials.items())
    return dict(zip(trials, means, strict=True))


def best_times(*calls: Callable[[], Any], rounds: int = 5) -> list[float]:
    """The least time of each call, interleaved so that the machine's noise hits them alike."""
    times = np.empty((rounds, len(calls)))
    for row in times:
        for index, call in enumerate(calls):
            start = time.perf_counter()
            call()
            row[index] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 3) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |")
        sys.stdout.flush()
    print()


def f1_score(found: set[Any], true: set[Any]) -> float:
    return 2 * len(found & true) / (len(found) + len(true))
