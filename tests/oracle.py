"""Steps 3 to 8, literally and slowly, with full covariance matrices."""

import numpy as np


def products(x, y):
    return np.array([np.outer(a, b).ravel() for a, b in zip(x, y, strict=True)])


def covariance(r, t, window):
    """At the 1-based time t."""
    total = r[t - window : t].sum(axis=0)
    return np.outer(total, total) / window


def path(r, window, norm):
    steps = r[..., window - 1 :, :]
    return np.linalg.norm(steps.cumsum(axis=-2), norm, axis=-1) / np.sqrt(steps.shape[-2])


def statistic(r, window, norm, kind):
    norms = path(r, window, norm)
    return norms.max(axis=-1) if kind == "cusum" else norms[..., -1]


def draws(r, window, norm, kind, count, rng):
    gaussian = [
        rng.multivariate_normal(
            np.zeros(r.shape[1]), covariance(r, t, window), count, method="eigh"
        )
        for t in range(window, len(r) + 1)
    ]
    return statistic(np.stack(gaussian, axis=1), 1, norm, kind)


def published_window(r):
    n = len(r)
    most = int(n**0.75 + 1e-9)
    matrices = np.array(
        [[covariance(r, t, j) for j in range(1, most + 1)] for t in range(most, n + 1)]
    )
    volatilities = []
    for j in range(most):
        near = matrices[:, max(0, j - 12) : j + 13]
        distances = ((near - near.mean(axis=1, keepdims=True)) ** 2).sum(axis=(2, 3))
        volatilities.append(np.sqrt(distances.mean(axis=1)).max())
    return 1 + int(np.argmin(volatilities))
