"""Slopes, bands, responses and changes, beside least squares with HAC errors and the sup-F test."""

import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

import dgcm
import peers
from common import averages, print_table, run_sections
from real_data import real_series, years_apart
from scenarios.effects import CHANGES, HORIZONS, PANELS, RESPONSES, SERIES, Arguments, Slope
from scenarios.processes import Floats, clock

SLOPE = 0.5
FEW = {"n_resamples": 999}
# For one coefficient and 15% trimming, at 5% (Andrews, 2003).
SUP_F_CRITICAL = 8.68


def least_squares(x: Floats, y: Floats, z: Floats | None = None) -> tuple[float, float, bool, bool]:
    """The slope and its Newey-West error, and whether sup-F rejects, plain and with such errors.

    They are told the simulations' season, and get a quadratic trend and a drifting cubic in Z.
    """
    n, u = len(x), clock(len(x))
    terms = [*np.eye(7)[np.arange(n) % 7].T, u, u**2]
    terms += [] if z is None else [z, z**2, z**3, z * u]

    def fits(terms: list[Floats], regressors: Floats) -> tuple[Floats, Floats, Floats]:
        basis = np.linalg.qr(np.column_stack(terms))[0]
        rest, own = (one - basis @ (basis.T @ one) for one in (y[:, None], regressors))
        squares = np.sum(own**2, axis=0)
        slopes = np.sum(own * rest, axis=0) / squares
        noise, lags = rest - slopes * own, int(4 * (n / 100) ** (2 / 9))
        scores, room = own * noise, n - len(terms) - 1
        robust = np.sum(scores**2, axis=0)
        for lag in range(1, lags + 1):
            robust += 2 * (1 - lag / (lags + 1)) * np.sum(scores[lag:] * scores[:-lag], axis=0)
        return slopes, np.sum(noise**2, axis=0) / room / squares, robust * n / room / squares**2

    slope, _, variance = fits(terms, x[:, None])
    changes, *variances = fits([*terms, x], x[:, None] * (u[:, None] > np.linspace(0.15, 0.85, 71)))
    plain, robust = (np.max(changes**2 / one) > SUP_F_CRITICAL for one in variances)
    return slope[0], np.sqrt(variance[0]), plain, robust


def covers(interval: tuple[float, float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def band_covers(curve: dgcm.SlopeCurve, slope: Slope) -> bool:
    truth = slope((curve.times + 1) / (curve.times[-1] + 1))
    return bool(np.all((curve.low <= truth) & (truth <= curve.high)))


def under_one_slope(data: Arguments, truth: float) -> list[float]:
    """Coverage, width and false rejections: dgcm's, and those of least squares."""
    result = dgcm.stability_test(**data, **FEW)
    interval = result.effect.confidence_interval
    ours = covers(interval, truth), np.ptp(interval), result.reject
    slope, error, plain, robust = [np.nan] * 4 if "entity" in data else least_squares(**data)
    theirs = np.nan if "entity" in data else abs(slope - truth) <= 1.96 * error
    return [ours[0], theirs, ours[1] / (2 * 1.96 * error), ours[2], plain, robust]


ONE_SLOPE = "covers", "HAC covers", "width ratio", "false changes", "sup-F", "sup-F, HAC"


def constant(arguments: Namespace) -> None:
    def trial(draw: Callable[..., Arguments], n: int, rng: Generator) -> list[float]:
        return under_one_slope(draw(rng, n, lambda u: SLOPE), SLOPE)

    trials = {(k, n): partial(trial, draw, n) for k, draw in SERIES.items() for n in (250, 1000)}
    trials |= {(k, 1000): partial(trial, draw, 250) for k, draw in PANELS.items()}
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(["case", "rows", *ONE_SLOPE], ([*k, *v] for k, v in rates.items()), digits=2)


def changing(arguments: Namespace) -> None:
    """The date's and the regimes' intervals are judged when a sudden change was found as such."""
    n = 600

    def trial(draw: Callable[..., Arguments], change: str, rng: Generator) -> list[float]:
        slope, start = CHANGES[change]
        data = draw(rng, n, slope)
        result = dgcm.stability_test(**data, **FEW)
        found = [result.reject, *least_squares(**data)[2:]]
        if start is None:
            return [*found, band_covers(result.effect.curve, slope), np.nan, np.nan, np.nan]
        named = result.kind == change.split()[0]
        date = covers(result.change_interval, int(np.argmax(clock(n) > start)))
        sides = zip(result.regimes, slope(np.array([0, start + 0.01])), strict=False)
        slopes = np.mean([covers(regime.confidence_interval, truth) for regime, truth in sides])
        judged = [date, slopes] if result.reject and named else [np.nan] * 2
        return [*found, np.nan, named if result.reject else np.nan, *judged]

    cases = "AR(0.5)", "random walks", "X walks, noise AR(0.7)", "shared volatility"
    trials = {(k, c): partial(trial, SERIES[k], c) for k in cases for c in CHANGES}
    rates = averages(trials, arguments.runs, arguments.seed)
    header = "found", "sup-F", "sup-F, HAC", "band covers", "kind right", "date in", "slopes in"
    print_table(["case", "change", *header], ([*k, *v] for k, v in rates.items()), digits=2)


def horizons(arguments: Namespace) -> None:
    def trial(draw: Callable[..., tuple[Arguments, Floats]], rng: Generator) -> list[bool]:
        data, truth = draw(rng)
        responses = dgcm.estimate_effect(**data, horizons=HORIZONS, n_resamples=9).responses
        return [covers(r.confidence_interval, t) for r, t in zip(responses, truth, strict=True)]

    trials = {name: partial(trial, draw) for name, draw in RESPONSES.items()}
    rates = averages(trials, arguments.runs, arguments.seed)
    header = ["case", *(f"covers at {horizon}" for horizon in HORIZONS)]
    print_table(header, ([k, *v] for k, v in rates.items()), digits=2)


def planted(arguments: Namespace) -> None:
    """A real series is X, and one from other years the noise. The slope moves Y by half a shock."""

    def trial(table: Floats, year: float, n: int, rng: Generator) -> list[float]:
        x, noise = years_apart(table, year, n, rng)
        slope = 0.5 * peers.shock_size(noise) / peers.shock_size(x)
        return under_one_slope({"x": x, "y": slope * x + noise}, slope)

    trials = {
        (name, n): partial(trial, table, year, n)
        for name, (table, year, sizes) in real_series(arguments).items()
        for n in sizes
    }
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(["series", "rows", *ONE_SLOPE], ([*k, *v] for k, v in rates.items()), digits=2)


def speed(arguments: Namespace) -> None:
    """Processor time on one thread, in milliseconds: the least of three calls."""
    calls = {
        "independence_test": dgcm.independence_test,
        "estimate_effect": dgcm.estimate_effect,
        "stability_test": dgcm.stability_test,
        "horizons=4": partial(dgcm.estimate_effect, horizons=4),
    }

    def cost(call: Callable[..., object], data: Arguments) -> float:
        start = time.process_time()
        call(**data, n_jobs=1)
        return 1000 * (time.process_time() - start)

    rows = []
    for n in 1000, 10_000, 100_000:
        data = SERIES["AR(0.5)"](np.random.default_rng(arguments.seed), n, lambda u: SLOPE)
        rows.append([n, *(min(cost(call, data) for _ in range(3)) for call in calls.values())])
    print_table(["rows", *calls], rows, digits=0)


if __name__ == "__main__":
    run_sections(__doc__, [constant, changing, horizons, planted, speed])
