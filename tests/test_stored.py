"""What users pickled with a released version opens, whole, in this one."""

import copy
import gzip
import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import dgcm
import stored_objects
from dgcm import _storage

FOLDER = Path(__file__).parent / "stored"
FORMATS = range(1, _storage.VERSION + 1)


def stored_bytes(name):
    return gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes())


def local(times):
    """Older formats kept the local clock, and not its zone."""
    return pd.DatetimeIndex(times).tz_localize(None).to_numpy()


def names_in(pickled):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickled)).load()
    return names


@pytest.fixture(scope="module")
def fresh():
    return stored_objects.build()


@pytest.fixture(params=FORMATS, ids="format {}".format)
def stored(request):
    return pickle.loads(stored_bytes(f"format-{request.param}"))


def test_stored_objects_say_what_they_said(stored, fresh):
    objects, contents, predictions = stored
    np.testing.assert_equal(stored_objects.contents(objects), contents)
    np.testing.assert_allclose(stored_objects.predictions(objects), predictions, 1e-7, 1e-9)
    for name, one in objects.items():
        assert str(one)
        assert isinstance(fresh[name], type(one)) or name == "causal-learn"
    assert not objects["scan"].path.flags.writeable
    assert len(objects["table"].to_pandas()) == 3


def test_stored_objects_go_on_working_as_new_ones_do(stored, fresh):
    data = stored_objects.frame()
    x, y, z = data.to_numpy().T

    def uses(o):
        lagged = dgcm.independence_test(o["lag"], "y", data=data, n_resamples=9)
        return (
            [(r.statistic, r.pvalue, local(r.times)) for r in map(o["table"].result, (0, 1))],
            (lagged.x_names, lagged.statistic),
            clone(o["unfitted sieve"]).fit(stored_objects.features(), y).findings_,
            clone(o["unfitted selector"]).fit(np.c_[x, z], y).pvalues_,
            copy.deepcopy(o["new monitor"]).update(x, x + y, z).pvalue,
            o["tigramite"].run_test_raw(x[:, None], y[:, None], z[:, None]),
            o["causal-learn"](0, 2, [1]),
        )

    objects = stored[0]
    np.testing.assert_equal(uses(objects), uses(fresh))
    with pytest.raises(ValueError, match="already seen"):
        objects["monitor"].update(data.x, data.y, data[["z"]])
    for name in ("monitor", "row monitor"):
        before = objects[name].pvalue
        assert objects[name].update(x, x + y, z).n_obs == 600
        assert objects[name].pvalue < before


def test_new_pickles_name_nothing_private():
    """In a process of its own, because Dask changes how every exception is pickled."""
    script = """
import gzip, pathlib, pickle, sys, numpy as np, dgcm, stored_objects
objects = [stored_objects.build()]
for path in pathlib.Path("stored").iterdir():
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    objects.append(stored if isinstance(stored, dict) else stored[0])
for options in ({"norm": 1}, {"z": np.ones((50, 201))}):
    try:
        dgcm.independence_test(np.arange(50), np.ones(50), **options)
    except ValueError as error:
        objects.append(error)
pickle.dump(objects, sys.stdout.buffer)
"""
    names = names_in(subprocess.check_output([sys.executable, "-c", script], cwd=FOLDER.parent))
    assert "builtins.ValueError" in names
    ours = {name for name in names if not name.startswith(("numpy.", "builtins."))}
    assert ours == {"dgcm._storage.restore", "dgcm.UntestableError", "dgcm.NoNoiseWarning"}


def test_every_public_class_is_among_the_stored_objects(fresh):
    classes = {one for name in dgcm.__all__ if isinstance(one := getattr(dgcm, name), type)}
    assert classes <= {base for one in fresh.values() for base in type(one).__mro__}


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_a_round_trip_loses_nothing(fresh, protocol):
    again = pickle.loads(pickle.dumps(fresh, protocol))
    np.testing.assert_equal(stored_objects.contents(again), stored_objects.contents(fresh))


@pytest.mark.parametrize("version", FORMATS)
def test_pickles_open_before_dgcm_is_imported(version):
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)[0]['table'].result(0).n_obs)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=stored_bytes(f"format-{version}"), capture_output=True
    )
    assert done.stdout.strip() == b"296", done.stderr


def test_a_pickle_from_a_later_version_says_so(fresh, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_storage, "VERSION", _storage.VERSION + 1)
        pickled = pickle.dumps(fresh["pair"])
    with pytest.raises(pickle.UnpicklingError, match=r"Pair was stored by a later dgcm.*upgrade"):
        pickle.loads(pickled)
    with pytest.raises(pickle.UnpicklingError, match="has no Novelty; upgrade"):
        _storage.restore("Novelty", _storage.VERSION, {})


def test_a_parameter_newer_than_the_pickle_takes_its_default():
    older = _storage.restore("Sieve", _storage.VERSION, {"periods": [7]})
    assert clone(older).get_params() == dgcm.Sieve([7]).get_params()


class Weekly(dgcm.Sieve):
    def __init__(self, label="weekly"):
        super().__init__(periods=[7])
        self.label, self._owner = label, self


def test_subclasses_and_what_is_attached_to_an_estimator_survive():
    mine = pickle.loads(pickle.dumps(Weekly("mine")))
    assert (type(mine), mine.label, mine.periods, mine._owner) == (Weekly, "mine", [7], mine)
    data = stored_objects.frame()
    selector = copy.deepcopy(dgcm.ConditionalSelector().set_output(transform="pandas"))
    assert list(selector.fit_transform(data[["x", "z"]], data.x + data.y).columns) == ["x"]


def test_the_pickle_made_at_the_first_release_still_works():
    stored = pickle.loads(stored_bytes("0.1.0"))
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


def test_stored_effects_keep_their_numbers_and_dates():
    objects, numbers = pickle.loads(stored_bytes("effects-4"))
    for name, one in objects.items():
        np.testing.assert_array_equal(one.to_pandas().select_dtypes("float"), numbers[name])
        assert one.plot().axes[0].has_data()
    assert objects["stability"].change_time == stored_objects.frame().index[100]
    assert isinstance(objects["granger table"].result(0), dgcm.GrangerResult)
