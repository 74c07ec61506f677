"""The test inside other programs: threads, forks, signals and odd arrays."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import dgcm
from dgcm._threads import thread_count

DATA = dgcm.simulate.correlated_errors(600, 0.1, rng=0)
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and signals")


def draws(n_jobs=None):
    return dgcm.independence_test(*DATA, n_jobs=n_jobs).null_distribution.tobytes()


def test_threads_never_change_the_answer():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(draws, [1, 2, None, -1] * 4))) == 1


def test_seeds_do():
    first, second = (
        dgcm.independence_test(*DATA, rng=seed) for seed in (1, np.random.default_rng(2))
    )
    assert first.statistic == second.statistic
    assert not np.intersect1d(first.null_distribution[:50], second.null_distribution[:50]).size


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_a_fork():
    expected = draws(2)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(draws, [2, 2]).get(60) == [expected] * 2


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    budgets = joblib.Parallel(2)(joblib.delayed(thread_count)(None) for _ in range(2))
    assert sum(budgets) <= max(2, joblib.cpu_count())
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1


def test_the_gil_is_released(rng):
    x, y = rng.standard_normal((2, 3000, 6))
    worker = threading.Thread(
        target=lambda: dgcm.residual_test(x, y, n_resamples=200_000, n_jobs=1)
    )
    stamps = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        stamps.append(time.perf_counter())
    assert np.diff(stamps).max() < 0.5 * (stamps[-1] - stamps[0])


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "call",
    [
        "residual_test(a[:, :9], a[:, 9:], n_resamples=10**7",
        "residual_test(a[:, 0], a[:, 1], window='published'",
        "independence_test(a[:, :3].cumsum(0), a[:, 3:9], a[:, 9:] ** 2, n_resamples=10**7",
    ],
)
def test_ctrl_c_stops_a_long_call(call, n_jobs):
    script = f"""
import numpy as np, dgcm, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
a = np.random.default_rng(0).standard_normal((600_000, 18))
print(flush=True)
try:
    dgcm.{call}, n_jobs={n_jobs})
except KeyboardInterrupt:
    print("stopped", flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        time.sleep(1)
        os.kill(child.pid, signal.SIGINT)
        watchdog = threading.Timer(3, child.kill)
        watchdog.start()
        assert child.stdout.readline() == "stopped\n"
        watchdog.cancel()


@posix
def test_running_out_of_memory_raises_and_the_next_call_works():
    code = """if True:
        import os, resource, numpy as np, dgcm
        x, y, z = np.random.default_rng(0).standard_normal((3, 400_000))
        calls = [
            lambda: dgcm.independence_test(x, y, z),
            lambda: dgcm.granger_test(x, y, lags=3),
            lambda: dgcm.independence_test(x, y, z, entity=np.arange(len(x)) // 100),
        ]
        before = dgcm.independence_test(x[:500], y[:500]).pvalue
        _, most = resource.getrlimit(resource.RLIMIT_AS)
        for headroom in 4, 12, 25, 50, 80:
            for call in calls:
                used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
                resource.setrlimit(resource.RLIMIT_AS, (used + headroom * 2**20, most))
                try:
                    call()
                except MemoryError:
                    print("refused")
                resource.setrlimit(resource.RLIMIT_AS, (most, most))
        assert dgcm.independence_test(x[:500], y[:500]).pvalue == before
    """
    assert "refused" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_any_layout_and_numeric_type_gives_the_same_answer(rng):
    table = rng.integers(0, 50, (300, 4))
    read_only = table.astype(float)
    read_only.flags.writeable = False
    unaligned = np.ndarray(table.shape, float, bytearray(table.size * 8 + 1), offset=1)
    unaligned[...] = table
    forms = [
        *(table.astype(kind) for kind in (np.float32, np.uint8, ">f8", object)),
        *(read_only, unaligned, np.asfortranarray(table)),
        np.repeat(table.astype(float), 2, axis=0)[::2],
        table[::-1].astype(float)[::-1],
    ]
    statistics = {dgcm.independence_test(t[:, 0], t[:, 1], t[:, 2:]).statistic for t in forms}
    statistics.add(
        dgcm.independence_test(table[:, 0].tolist(), table[:, 1], table[:, 2:].tolist()).statistic
    )
    assert len(statistics) == 1


def test_a_default_test_imports_nothing_heavy():
    script = """
import sys, dgcm
dgcm.independence_test(*dgcm.simulate.correlated_errors(100, rng=0))
heavy = {"sklearn", "scipy", "pandas", "matplotlib", "joblib", "narwhals"} & set(sys.modules)
assert not heavy, heavy
"""
    subprocess.run([sys.executable, "-c", script], check=True)
