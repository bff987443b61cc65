import importlib
import os
import signal
import subprocess
import sys
import threading
import time

import dask
import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.stats
from distributed import Client, LocalCluster
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_info, threadpool_limits

import simsupport as ss

SCRIPT = """
import os, sys, time
import simsupport as ss

def method(X, y):
    with open("fits", "a") as log:
        print(len(y), file=log)
    if os.path.exists("hang") and len(y) == 30 and len(open("fits").readlines()) > 32:
        open("hanging", "w").close()
        time.sleep(600)
    return X.T @ y

options = {"replicates": 30, "cache": "cache", "n_jobs": int(sys.argv[1])}
study = ss.compare({"m": method}, ss.Scenario(20), n=[30, 40], **options)
print(study.rows.drop(columns="seconds").to_csv())
"""


def studies(n_jobs):
    held, law = np.random.default_rng(0), scipy.stats.norm()
    methods = {
        "lasso": ss.oracle_lasso,
        "ssir": ss.oracle_ssir,
        "estimator": Lasso(0.2, selection="random", tol=0.1),
        "global generator": lambda X, y: time.sleep(1e-3) or law.rvs(20),
        "own generator": lambda X, y, rng: rng.permutation(X.T @ y),
        "held generator": lambda X, y: time.sleep(1e-3) or held.normal(size=20),
    }
    scenarios = [ss.Scenario(20, 3), ss.Scenario(20, 3, lambda z: z**3, ss.Toeplitz(0.3))]
    full = ss.compare(methods, scenarios, [3], 22, n_jobs=n_jobs)
    reduced = ss.compare({"lasso": ss.oracle_lasso}, scenarios, [3], 1500, n_jobs=n_jobs)
    return pd.concat([full.rows, reduced.rows]).drop(columns="seconds")


@pytest.fixture(scope="module")
def expected():
    return studies(1)


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_every_backend_agrees_exactly_with_one_worker(expected, backend):
    with joblib.parallel_config(backend=backend):
        pd.testing.assert_frame_equal(studies(2), expected, check_exact=True)


def test_workers_get_the_globals_that_only_a_query_names():
    script = {"__name__": "__main__", "pd": pd, "CUT": 0.0}
    exec("def kept(X, y): return pd.DataFrame({'x': X[0]}).eval('x > @CUT').to_numpy()", script)
    alone, shared = (
        ss.compare({"m": script["kept"]}, ss.Scenario(9), n=5, replicates=3, n_jobs=k).rows.f1
        for k in (1, 2)
    )
    assert shared.tolist() == alone.tolist()


def check_that_a_death_is_one_failure(n_jobs):
    scenario = ss.Scenario(20, 3)
    seeds = ss.compare({"m": lambda X, y: X.T @ y}, scenario, n=30, replicates=25).rows.seed
    fatal = scenario.sample(30, seeds[13])[1][0]

    def crash(X, y):
        return os._exit(1) if y[0] == fatal else scenario.beta

    methods = {"sound": lambda X, y: scenario.beta, "crash": crash}
    with pytest.warns(UserWarning, match="died") as caught:
        study = ss.compare(methods, scenario, n=30, replicates=25, n_jobs=n_jobs)
    assert f"seed {seeds[13]}, by 'crash'" in str(caught[-1].message)
    assert study.table.success.tolist() == [1, 24 / 25]


def test_a_worker_that_dies_is_reported_and_the_rest_go_on():
    check_that_a_death_is_one_failure(2)


def test_dask_is_waited_for_agrees_exactly_and_survives_a_death(expected):
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=0, threads_per_worker=2, **local) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.01),
    ):
        threading.Timer(0.5, cluster.scale, [1]).start()
        pd.testing.assert_frame_equal(studies(None), expected, check_exact=True)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        check_that_a_death_is_one_failure(None)


def test_methods_get_one_blas_thread():
    seen = []

    def method(X, y):
        seen.extend(pool["num_threads"] for pool in threadpool_info())
        return X.T @ y

    with threadpool_limits(2):
        ss.compare({"m": method}, ss.Scenario(20), [1], 1)
    assert set(seen) == {1}


def test_workers_run_the_users_module_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").touch()
    module = importlib.import_module("edited")

    def method(X, y):
        import edited

        return 1.0 * (np.arange(20) < edited.COUNT + module.edited.extra)

    try:
        for count in (1, 12):
            (tmp_path / "edited.py").write_text(f"import edited  # a cycle\nCOUNT = {count}\n")
            importlib.reload(module).extra = 2
            row = ss.compare({"m": method}, ss.Scenario(20), [1], 20, n_jobs=2).table.iloc[0]
            assert row.true_positives + row.false_positives == count + 2
    finally:
        del sys.modules["edited"]


def start(folder, n_jobs=1):
    command = [sys.executable, "-c", SCRIPT, str(n_jobs)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def interruptible():  # a shell starts background jobs with Ctrl-C ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(command, cwd=folder, preexec_fn=interruptible, **pipes)


def start_and_hang(folder, n_jobs):
    (folder / "hang").touch()
    process = start(folder, n_jobs)
    while not (folder / "hanging").exists():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.05)
    return process


def test_a_killed_study_is_resumed_by_two_processes_at_once(tmp_path):
    process = start_and_hang(tmp_path, 1)
    process.kill()
    process.communicate()
    for name in ("hang", "fits"):
        (tmp_path / name).unlink()
    resumed = [process.communicate()[0] for process in [start(tmp_path), start(tmp_path)]]

    unbroken = ss.compare({"m": lambda X, y: X.T @ y}, ss.Scenario(20), n=[30, 40], replicates=30)
    assert resumed == [unbroken.rows.drop(columns="seconds").to_csv() + "\n"] * 2
    fits = (tmp_path / "fits").read_text().split()
    assert fits.count("40") == 2  # one replay by each


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_leaves_no_process(tmp_path, stop):
    process = start_and_hang(tmp_path, 2)
    workers = psutil.Process(process.pid).children()
    try:
        process.send_signal(stop)
        # Workers hold the pipes too, so these close only when all of them have gone.
        errors = process.communicate(timeout=60)[1]
    except subprocess.TimeoutExpired:
        for straggler in [process, *workers]:
            straggler.kill()
        raise
    assert ("KeyboardInterrupt" in errors) == (stop == signal.SIGINT)
