"""What users pickled with a released version opens, whole, in this one."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "stored").glob("*.pickle.gz")), ids=lambda p: p.name
)
def test_stored_objects_still_work(path):
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    x, y, z = stored["data"].T
    for name in ("result", "granger", "table", "graph"):
        assert f"{stored['pvalues'][name]:.3g}" in str(stored[name])
    assert stored["table"].result(0).n_obs == len(x)
    features = np.column_stack([z, np.linspace(0, 1, len(z))])
    for name in ("sieve", "published"):
        np.testing.assert_allclose(
            stored[name].predict(features), stored["predictions"][name], atol=1e-9
        )
    assert stored["selector"].get_support().tolist() == [True, False]
    assert stored["monitor"].update(x, y, z).n_obs == 2 * len(x)
