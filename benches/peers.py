"""The tests and searches that dgcm is compared with."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import dgcm
from scenarios.processes import Floats, clock


def _residuals(values: Floats, z: Floats | None) -> Floats:
    design = np.column_stack([np.ones(len(values))] + ([] if z is None else [z]))
    return values - design @ np.linalg.lstsq(design, values)[0]


def partial_correlation(x: Floats, y: Floats, z: Floats | None) -> float:
    residuals = _residuals(np.column_stack([x, y]), z)
    covariates = 0 if z is None else z.size // len(x)
    score = np.arctanh(np.corrcoef(residuals.T)[0, 1]) * np.sqrt(len(x) - covariates - 3)
    return 2 * stats.norm.sf(abs(score))


def _lags(values: Floats, lags: int) -> Floats:
    return np.column_stack([values[lags - k : -k] for k in range(1, lags + 1)])


def prewhitened_correlation(x: Floats, y: Floats, lags: int = 4) -> float:
    """The correlation test, on what each series' own lags leave."""
    return partial_correlation(*(_residuals(v[lags:], _lags(v, lags)) for v in (x, y)), None)


def granger_f_test(cause: Floats, effect: Floats, lags: int) -> float:
    own, target = _lags(effect, lags), effect[lags:]
    short, long = (
        np.sum(_residuals(target, z) ** 2) for z in (own, np.hstack([own, _lags(cause, lags)]))
    )
    spare = len(target) - 2 * lags - 1
    return stats.f.sf((short / long - 1) * spare / lags, lags, spare)


def shock_size(values: Floats, lags: int = 4) -> float:
    return _residuals(values[lags:], _lags(values, lags)).std()


def plain_gcm(x: Floats, y: Floats, z: Floats | None) -> float:
    """With dgcm's own regression, so that only the variance estimate differs."""
    options = {"statistic": "sum", "window": 1, "standardize": False, "n_resamples": 999}
    return dgcm.independence_test(x, y, z, **options).pvalue


def published_tuning(x: Floats, y: Floats, z: Floats | None) -> float:
    options = {"window": "published", "standardize": False, "n_resamples": 999}
    return dgcm.independence_test(x, y, z, regressor=dgcm.PublishedSieve(), **options).pvalue


def rcit(x: Floats, y: Floats, z: Floats | None) -> float:
    """causal-learn's RCIT, with time as one more covariate."""
    from causallearn.utils.cit import CIT

    table = np.column_stack([x, y, *([] if z is None else [z]), clock(len(x))])
    return CIT(table, "rcit")(0, 1, list(range(2, table.shape[1])))


class Found(NamedTuple):
    """(source, target, lag) between different series, with an undirected link both ways; and the
    size of every candidate's strength, by the same three."""

    links: set[tuple[int, int, int]]
    strengths: Floats


def _from_tigramite(found: dict[str, Any]) -> Found:
    links = np.argwhere(~np.isin(found["graph"], ["", "<--"])).tolist()
    return Found({(i, j, lag) for i, j, lag in links if i != j}, np.abs(found["val_matrix"]))


def dgcm_graph(data: Any, max_lag: int) -> Found:
    return _from_tigramite(dgcm.discover(data, max_lag=max_lag).to_tigramite())


def pcmci_graph(data: Floats, max_lag: int, test: Any = None) -> Found:
    """PCMCI+ with partial correlation, unless another `test` is given."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search = PCMCI(DataFrame(data), test or ParCorr())
    return _from_tigramite(search.run_pcmciplus(tau_max=max_lag, pc_alpha=0.01))


def varlingam_graph(data: Floats, max_lag: int) -> Found:
    """causal-learn's VARLiNGAM on standardised series, pruned by its adaptive lasso."""
    from causallearn.search.FCMBased.lingam import VARLiNGAM

    model = VARLiNGAM(lags=max_lag, criterion=None, prune=True).fit(stats.zscore(data))
    slopes = np.abs(model.adjacency_matrices_).transpose(2, 1, 0)
    return Found({(i, j, lag) for i, j, lag in np.argwhere(slopes).tolist() if i != j}, slopes)


def numpy_bootstrap(factors: Floats, draws: int) -> Floats:
    """Step 8 as fast as NumPy goes: rank-one draws in float32, in cache, on SFC64."""
    rng = np.random.Generator(np.random.SFC64(0))
    normals = np.empty(draws, np.float32)
    path, peak, step = np.zeros((3, factors.shape[1], draws), np.float32)
    for factor in factors.astype(np.float32):
        rng.standard_normal(out=normals, dtype=np.float32)
        path += np.multiply(factor[:, None], normals, out=step)
        np.maximum(peak, np.abs(path, out=step), out=peak)
    return peak.max(axis=0)


def loop_bootstrap(factors: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Step 8 at d = 1 as a plain loop, for Numba to compile."""
    peaks = np.zeros(draws)
    for draw in range(draws):
        path = peak = 0.0
        for factor in factors:
            path += factor * rng.standard_normal()
            peak = max(peak, abs(path))
        peaks[draw] = peak
    return peaks
