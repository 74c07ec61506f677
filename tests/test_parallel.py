"""Many tests at once: on which workers they run, what those inherit, and how they stop."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

import dgcm
from dgcm._testing.tester import Tester as _Tester
from dgcm._threads import library_threads, thread_count

DATA = np.random.default_rng(0).standard_normal((200, 4))
CALLS = {
    "table": lambda **options: dgcm.independence_table(DATA, **options).rows,
    "graph": lambda **options: dgcm.discover(DATA.cumsum(0), max_lag=1, **options).links,
    "selector": lambda **options: list(
        dgcm.ConditionalSelector(**options).fit(DATA[:, 1:], DATA[:, 0]).pvalues_
    ),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
two_cores = pytest.mark.skipif(thread_count(-1) < 2, reason="needs two cores")


@pytest.fixture(autouse=True)
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def before_each_test(monkeypatch, action):
    test = _Tester.test
    monkeypatch.setattr(_Tester, "test", lambda *arguments: (action(), test(*arguments))[1])


def learner_that(action):
    """Predicts zero. It is a local class, so joblib sends it to other processes whole."""

    class Learner(BaseEstimator):
        def fit(self, X, y):
            action()

        def predict(self, X):
            return np.zeros(len(X))

    return Learner()


def blas_threads():
    return [one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"]


@two_cores
@every_call
@pytest.mark.parametrize("config", [{}, {"n_jobs": 2}, {"backend": "threading"}], ids=str)
def test_two_workers_are_inside_tests_at_once(call, config, monkeypatch):
    """The first waits for a second, so a busy machine only makes this slower."""
    seen, met = set(), threading.Event()

    def wait_for_another():
        seen.add(threading.get_ident())
        if len(seen) > 1:
            met.set()
        assert met.wait(20), "no second worker came"

    before_each_test(monkeypatch, wait_for_another)
    if "n_jobs" in config:
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with joblib.parallel_config(**config):
        call()
    assert met.is_set()


@every_call
@pytest.mark.parametrize(
    ("config", "n_jobs"),
    [({"n_jobs": 1}, None), ({"backend": "sequential"}, 2), ({"n_jobs": 2}, 1)],
)
def test_one_job_stays_on_the_calling_thread(call, config, n_jobs, monkeypatch):
    seen = set()
    before_each_test(monkeypatch, lambda: seen.add(threading.get_ident()))
    with joblib.parallel_config(**config):
        call(n_jobs=n_jobs)
    assert seen == {threading.get_ident()}


def test_a_single_test_follows_the_config_too():
    with joblib.parallel_config(n_jobs=1):
        assert thread_count(None) == 1


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_give_identical_results(backend):
    expected = [call() for call in CALLS.values()]
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert [call() for call in CALLS.values()] == expected


def test_a_dask_cluster_gives_identical_results():
    from dask.distributed import Client, get_task_stream

    expected = [call() for call in CALLS.values()]
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**cluster), joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        assert [call() for call in CALLS.values()] == expected
    assert len(stream.data) > 1


@two_cores
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_get_scikit_learns_config(backend):
    def report():
        worker = f"{os.getpid()} {threading.current_thread().name}"
        raise LookupError(sklearn.get_config()["working_memory"], worker)

    with (
        sklearn.config_context(working_memory=123),
        joblib.parallel_config(backend=backend),
        pytest.raises(LookupError) as caught,
    ):
        CALLS["table"](regressor=learner_that(report))
    memory, worker = caught.value.args
    assert memory == 123
    assert worker != f"{os.getpid()} {threading.current_thread().name}"
    assert worker.startswith(f"{os.getpid()} ") == (backend == "threading")


def test_tables_and_graphs_do_not_import_scikit_learn():
    script = """
import sys, numpy as np, dgcm
data = np.random.default_rng(0).standard_normal((100, 3))
dgcm.independence_table(data), dgcm.discover(data, max_lag=1)
print("sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.fixture
def host_blas():
    """Set on a thread that then ends, since threadpoolctl obeys only the one that set a limit."""
    with ThreadPoolExecutor(1) as setter:
        limits = setter.submit(threadpool_limits, 2, "blas").result()
    yield blas_threads()
    with threadpool_limits(None):
        limits.restore_original_limits()


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_overlapping_limits_leave_blas_as_it_was(host_blas, order):
    limits = library_threads(1), library_threads(1)
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        threads = first, second
        for thread, limit in zip(threads, limits, strict=True):
            thread.submit(limit.__enter__).result()
        assert set(blas_threads()) == {1}
        for i in order:
            threads[i].submit(limits[i].__exit__, None, None, None).result()
    assert blas_threads() == host_blas


@every_call
def test_learners_get_one_blas_thread_each_and_the_host_keeps_its_own(call, host_blas):
    inside = set()
    call(regressor=learner_that(lambda: inside.update(blas_threads())), n_jobs=2)
    assert blas_threads() == host_blas
    assert inside == {1}


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals")
@pytest.mark.parametrize(
    "options",
    [
        "[(i, j, list(range(20, 40))) for i in range(20) for j in range(i)], features='nonlinear'",
        "[(range9, [9 + i for i in range9])] * 4, n_resamples=10**7",
        "[(range9, 10 + i) for i in range(6)], regressor=Slow()",
    ],
    ids=["many tests", "one long bootstrap", "folds of a learner"],
)
def test_ctrl_c_stops_the_workers(options):
    script = f"""
import os, signal, threading, time, numpy as np, dgcm, joblib, sklearn.base
signal.signal(signal.SIGINT, signal.default_int_handler)
data, range9 = np.random.default_rng(0).standard_normal((20000, 40)), list(range(9))

class Slow:
    def fit(self, X, y):
        end = time.monotonic() + 0.2
        while time.monotonic() < end:
            pass
    def predict(self, X):
        return X[:, 0]

print(flush=True)
try:
    dgcm.independence_table(data, {options}, n_jobs=2)
except KeyboardInterrupt:
    time.sleep(1)
    start = time.process_time()
    time.sleep(0.5)
    print(time.process_time() - start, flush=True)
os._exit(0)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(1.5)
            child.send_signal(signal.SIGINT)
            seconds_of_work = float(child.communicate(timeout=20)[0])
        finally:
            child.kill()
    assert seconds_of_work < 0.02
