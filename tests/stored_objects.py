"""One of every object that users can pickle, and what each must still say when it is opened.

python tests/stored_objects.py FILE    # stores them with the installed package

Store a new file for each version of the format, and never rewrite an old one.
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.utils.cit import CIT
from sklearn.base import clone

import dgcm
from dgcm.adapters.causallearn import register
from dgcm.adapters.tigramite import DGCM

FEW = {"n_resamples": 99}


def frame():
    """Hourly rows in a time zone, with one long gap."""
    x, y, z = np.random.default_rng(0).standard_normal((3, 300))
    y = y + 0.8 * np.roll(x, 1) + np.sin(np.arange(300) / 2)
    hours = pd.date_range("2021", periods=500, freq="h", tz="Asia/Tokyo").delete(range(150, 350))
    return pd.DataFrame({"x": x, "y": y, "z": z}, hours)


def features():
    return np.c_[frame().z, np.arange(300)]


def raised(x, call=dgcm.independence_test):
    try:
        call(x, frame().y.to_numpy())
    except dgcm.UntestableError as error:
        return error


def build():
    data = frame()
    x, y, z = data.to_numpy().T
    scan = dgcm.independence_test(
        dgcm.lag("x"), "y", "z", data=data, statistic="scan", features="nonlinear", **FEW
    )
    hypotheses = [
        (dgcm.lag("x", [1, 2]), "y", ["z", "group"]),
        (dgcm.lag(data.x[::2]), "y"),
        ("flat", "y"),
    ]
    mixed = data.assign(group=list("abc") * 100, flat=1.0)
    table = dgcm.independence_table(mixed, hypotheses, regressor=dgcm.Sieve(periods=[12]), **FEW)
    graph = dgcm.discover(data.assign(flat=1.0), max_lag=1, **FEW)
    tigramite = DGCM(statistic="sum", mask_type="y", rng=3, **FEW)
    causal_learn = CIT(data.to_numpy(), register("stored", statistic="sum", rng=3, **FEW))
    causal_learn(0, 1)
    panel = dgcm.independence_test(x, y, z, entity=np.arange(300) // 50, **FEW)
    months = pd.period_range("2000", periods=50, freq="M")
    index = pd.MultiIndex.from_product([["a", "b"], range(3), months], names=["model", "run", None])
    ensemble = data.set_axis(index)
    stability = dgcm.stability_test(dgcm.lag("x"), "y", "z", at=data.index[100], data=data, **FEW)
    return {
        "ensemble": dgcm.granger_test("x", "y", data=ensemble, **FEW),
        "ensemble table": dgcm.independence_table(ensemble, [("x", "y")], **FEW),
        "effect": dgcm.estimate_effect("x", "y", horizons=2, data=data, **FEW),
        "response": stability.effect.responses[0],
        "curve": stability.effect.curve,
        "stability": stability,
        "regime": stability.regimes[1],
        "granger table": dgcm.granger_table(data, **FEW),
        "panel": panel,
        "unit": panel.units[0],
        "scan": scan,
        "pair": scan.pairs[0],
        "episode": scan.episodes[0],
        "no noise": dgcm.independence_test(np.ones(300), y, **FEW),
        "granger": dgcm.granger_test("x", "y", lags=2, data=data, **FEW),
        "table": table,
        "row": table[0],
        "graph": graph,
        "link": graph.links[0],
        "candidate": graph.candidates[0],
        "sieve": dgcm.Sieve().fit(features(), y),
        "constant sieve": dgcm.Sieve().fit(features(), np.ones(300)),
        "published": dgcm.PublishedSieve().fit(features(), y),
        "selector": dgcm.ConditionalSelector(**FEW).fit(data[["x", "z"]][:-1], y[1:]),
        "unfitted sieve": dgcm.Sieve([12], breaks=[100]),
        "unfitted published": dgcm.PublishedSieve((2, 4)),
        "unfitted selector": dgcm.ConditionalSelector(0.1, regressor=dgcm.Sieve(7), **FEW),
        "new monitor": dgcm.Monitor(0.01, memory=200),
        "monitor": dgcm.Monitor(memory=200).update(data.x, data.x + data.y, data[["z"]]),
        "row monitor": dgcm.Monitor(memory=200, independent_rows=True).update(x, x + y, z),
        "lag": dgcm.lag(dgcm.lead("x"), [2, 3]),
        "too few rows": raised(np.r_[x[:5], np.full(295, np.nan)]),
        "one constant": raised([x, np.ones(300)], lambda x, y: dgcm.covariance_factors(x, y, 2)),
        "warning": dgcm.NoNoiseWarning("'x' is constant"),
        "tigramite": tigramite,
        "causal-learn": causal_learn,
    }


def contents(objects):
    """What was computed before the objects were stored, which no later version may change."""
    o = objects
    results = [o["scan"], o["no noise"], o["granger"], o["link"].result]
    unfitted = [clone(o[f"unfitted {name}"]) for name in ("sieve", "published", "selector")]
    monitors = [o[name] for name in ("new monitor", "monitor", "row monitor")]
    return {
        "results": [
            (
                r.pvalue,
                r.reject,
                r.findings,
                r.note,
                r.path,
                np.asarray(r.times),
                r.x_residuals,
                len(r.pairs),
            )
            for r in results
        ],
        **({"panels": panels(o)} if "ensemble" in o else {}),
        "pair": (o["pair"].label, o["pair"].confidence_interval, o["pair"] == o["scan"].pairs[0]),
        "episodes": (o["episode"].sign, o["episode"].pvalue, len(o["scan"].episodes)),
        "granger": o["granger"].lag_pvalues,
        "table": [(r.x, r.z, r.adjusted_pvalue, r.error) for r in (*o["table"], o["row"])],
        "graph": [(k.source, k.lag, k.strength, k.result.pvalue) for k in o["graph"].links],
        "skipped": o["graph"].skipped,
        "findings": o["sieve"].findings_,
        "selector": (o["selector"].adjusted_pvalues_, list(o["selector"].get_feature_names_out())),
        "parameters": (
            (unfitted[0].periods, unfitted[0].breaks, unfitted[1].sizes),
            (unfitted[2].alpha, unfitted[2].n_resamples, unfitted[2].regressor.periods),
        ),
        "monitors": [(m.alpha, m.memory, m.n_obs, m.pvalue) for m in monitors],
        "errors": [str(o[name]) for name in ("too few rows", "one constant", "warning")],
        "adapters": (o["tigramite"].mask_type, o["causal-learn"].method, o["causal-learn"](0, 1)),
    }


def panels(o):
    """Stored from format 4 on."""
    results = [
        (r.pvalue, list(map(str, r.times)), list(r.entities), [vars(unit) for unit in r.units])
        for r in (o["panel"], o["ensemble"])
    ]
    again = o["ensemble table"].result(0)
    return results, str(again.times.dtype), list(again.entities)


def predictions(objects):
    names = "sieve", "constant sieve", "published"
    return np.array([objects[name].predict(features()) for name in names])


if __name__ == "__main__":
    made = build()
    stored = pickle.dumps((made, contents(made), predictions(made)), protocol=4)
    Path(sys.argv[1]).write_bytes(gzip.compress(stored, mtime=0))
