"""Suites for the estimators, CLIME, the study engine, start-up and scaling."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy import coefficients
from benchmarks.harness import ONE_THREAD, PEERS, CallFailedError, Run, measure, patience
from benchmarks.report import duration, faster, figure, memory, ratio
from benchmarks.shapes import Shape, draw, stored

SELECTION_COLUMNS = ["Call", "Time", "Ratio", "Signals found", "False", "Extra memory", "Target"]
COLUMNS = ["Call", "Time", "Ratio", "Result", "Extra memory", "Target"]


def selection_row(report, problem, label, run, ours, targets=()):
    found = false = ""
    if run.answer:
        true = np.isin(run.answer["selected"], problem.support)
        found, false = f"{true.sum()} of {len(problem.support)}", str((~true).sum())
    cells = duration(run), "" if run is ours else ratio(run, ours), found, false
    report.row(label, *cells, memory(run, problem), targets=targets)


def estimators(report, shape):
    with draw(shape) as problem:
        ours = measure("ours.estimator", problem, name_="SupportSelector")
        selection_row(report, problem, "**SupportSelector**", ours, ours)
        others = ["CovarianceScreen", "DTSIR"]
        if shape.p <= 1000:  # beyond this the cv and clime suites time what these three spend
            others += ["SingleIndexLasso", "LassoSIR", "SparseSIR"]
        for name in others:
            run = measure("ours.estimator", problem, name_=name)
            selection_row(report, problem, name, run, ours)
        limit = max(patience(ours), 3)
        run = measure("R.cv", problem, limit=limit)
        selection_row(report, problem, "R cv.glmnet", run, ours, [faster(1, run, ours)])
        for label, call in [("abess", "peers.abess"), ("scikit-learn LassoCV", "peers.lasso_cv")]:
            selection_row(report, problem, label, measure(call, problem, limit=limit), ours)


def stability(report, shape, q=12):
    with draw(shape) as problem:
        ours = measure("ours.estimator", problem, name_="StabilitySelector", q=q)
        selection_row(report, problem, "**StabilitySelector**", ours, ours)
        run = measure("R.stability", problem, limit=max(patience(ours), 5), q=q)
        selection_row(report, problem, "R stabs", run, ours, [faster(2, run, ours)])


def clime(report, p, n=1000, columns=15):
    with draw(Shape(n, p)) as data:
        A = data.X.T @ data.X / n
    lam = np.sqrt(np.log(p) / n)
    with stored(A, np.zeros(p)) as problem:
        ours = measure("ours.clime", problem, lam=lam, symmetrize=False)
        W = coefficients(ours.answer, p)[0]
        excess = max(np.abs(W.T @ A - np.eye(p)).max() - lam, 0)
        cells = "**simsupport**", duration(ours), "", f"infeasible by {excess:.0e}"
        targets = [("feasible to 1e-8", f"{excess:.0e}", excess < 1e-8)]
        if p > 1000:
            targets.append(("under 10 s", duration(ours), ours.seconds < 10))
        report.row(*cells, memory(ours, problem), targets=targets)
        if p > 1000:
            return
        run = measure("peers.highs", problem, lam=lam, columns=columns)
        run = replace(run, seconds=run.seconds * p / columns)
        theirs = abs(coefficients(run.answer, p)[0]).sum(axis=0)
        gap = np.abs(abs(W[:, :columns]).sum(axis=0) - theirs).max()
        cells = f"HiGHS, from {columns} columns", duration(run), ratio(run, ours)
        targets = [faster(1000, run, ours), ("same objective", f"{gap:.0e}", gap < 1e-8)]
        report.row(*cells, f"objectives differ by {gap:.0e}", memory(run, problem), targets=targets)


def precision(report, shape):
    with draw(shape) as problem:
        run = measure("ours.precision", problem)
        edges = f"{run.answer['edges']:,} edges"
        report.row("**ClimePrecision**", duration(run), "", edges, memory(run, problem))


def compare(report, p, n_ps=16, replicates=5000):
    s = round(np.sqrt(p))
    n = round(n_ps * s * np.log(p - s))
    with stored(np.zeros((2, 2)), np.zeros(2)) as nothing:
        ours = measure("ours.compare", nothing, p=p, s=s, n_ps=n_ps, replicates=replicates)
        ours = replace(ours, seconds=ours.seconds / replicates)
        result = f"{ours.answer['success']:.1%} recovered"
        report.row("**compare**", duration(ours), "", result, memory(ours, nothing))
        run = measure("R.replicate_experiment", nothing, n=n, p=p, s=s)
        cells = "R: draw X, call glmnet", duration(run), ratio(run, ours), "", memory(run, nothing)
        report.row(*cells, targets=[faster(2000, run, ours)])


def wall_time(command, repeats=1, **environment):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
        if done.returncode:
            raise CallFailedError(command)
    return Run(min(times))


def startup(report, _):
    data = "import numpy as np; X = np.random.default_rng(0).normal(size=(100, 50)); y = X[:, 0]"
    first_call = [sys.executable, "-c", f"{data}; import simsupport; simsupport.lasso_path(X, y)"]

    run = wall_time([sys.executable, "-c", "import simsupport"], 3)
    targets = [("under 0.5 s", duration(run), run.seconds < 0.5)]
    report.row("import simsupport", duration(run), targets=targets)
    example = (
        "import simsupport as ss; print(ss.SupportSelector().fit(*ss.datasets.load_diabetes()))"
    )
    with tempfile.TemporaryDirectory() as empty:
        run = wall_time([sys.executable, "-c", example], NUMBA_CACHE_DIR=empty)
    targets = [("under 8 s", duration(run), run.seconds < 8)]
    report.row("the README's example, compiling", duration(run), targets=targets)
    with tempfile.TemporaryDirectory() as empty:
        cold = wall_time(first_call, NUMBA_CACHE_DIR=empty)
        compiled = sorted(Path(empty).rglob("*.nbc"))
        ours = wall_time(first_call, 2, NUMBA_CACHE_DIR=empty, **ONE_THREAD)
        added = len(list(Path(empty).rglob("*.nbc"))) - len(compiled)
    report.row("first ever path, compiling", duration(cold))
    targets = [("compiles once", f"{added} recompiled", bool(compiled) and not added)]
    report.row("**first path of a later process**", duration(ours), targets=targets)

    python = PEERS / "bin" / "python"
    in_r = "suppressMessages(library(glmnet)); X <- matrix(rnorm(5000), 100); glmnet(X, X[, 1])"
    in_sklearn = f"{data}; from sklearn.linear_model import lasso_path; lasso_path(X, y)"
    for label, command in [
        ("R glmnet", ["Rscript", "-e", in_r]),
        ("scikit-learn", [python, "-c", in_sklearn]),
    ]:
        run = wall_time(command, 2, **ONE_THREAD)
        report.row(f"{label}, first path", duration(run), ratio(run, ours))


def verify(report, _):
    run = wall_time([Path(sys.executable).with_name("simsupport"), "verify"])
    targets = [("at most 45 s", duration(run), run.seconds <= 45)]
    report.row("simsupport verify", duration(run), targets=targets)


def scaling(report, shape):
    """Grow the longer side tenfold, which is ten times the arithmetic of a path."""
    longer = "n" if shape.n > shape.p else "p"
    runs = []
    for size in (shape, replace(shape, **{longer: 10 * getattr(shape, longer)})):
        with draw(size) as problem:
            run = measure("ours.path", problem)
            runs.append(run)
            growth, targets = "", []
            if size is not shape:
                growth = ratio(run, runs[0])
                more = run.memory / runs[0].memory
                targets = [
                    ("time ≤ 12×", growth, run.seconds <= 12 * runs[0].seconds),
                    ("memory ≤ 12×", f"{figure(more)}×", more <= 12),
                ]
            cells = f"{size.n}x{size.p}", duration(run), growth, "", memory(run, problem)
            report.row(*cells, targets=targets)
