"""CLIME on daily returns of the S&P 500, 2003 to 2008, from ``stockdata`` in R's package huge."""

import subprocess
import time
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

import simsupport as ss
from benchmarks.accuracy import coefficients
from benchmarks.harness import ROOT, Run, measure
from benchmarks.report import duration, figure, ratio
from benchmarks.shapes import stored

PRICES = ROOT / ".tools/stocks/lib/R/library/huge/data/stockdata.rda"
COLUMNS = ["Call", "Time", "Ratio", "Result", "Target"]
CASES = {  # stocks, days and lambda
    "200 stocks, lambda 0.1": (200, 1257, 0.1),
    "200 stocks, lambda 0.02": (200, 1257, 0.02),
    "400 stocks, 200 days, infeasible": (400, 200, 0.02),
}
BY_HIGHS = 3  # columns, whose time is scaled up to all


@cache
def returns():
    script = "load(commandArgs(TRUE)); cat(diff(log(stockdata$data)))"
    numbers = subprocess.check_output(["Rscript", "-e", script, PRICES], text=True)
    return np.array(numbers.split(), float).reshape(452, -1).T


def best_of_five(A, lam, n_jobs):
    """The least wall time, with the solution or the error."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        try:
            with threadpool_limits(1):
                answer = ss.clime(A, lam, symmetrize=False, n_jobs=n_jobs)
        except ValueError as error:
            answer = error
        times.append(time.perf_counter() - start)
    return Run(min(times)), answer


def stocks(report, case):
    p, days, lam = CASES[case]
    A = np.corrcoef(returns()[:days, :p], rowvar=False)
    ours, W = best_of_five(A, lam, 1)
    if isinstance(W, ValueError):
        named = W.feasible
        excess = np.abs(A @ ss.clime(A, named, symmetrize=False) - np.eye(p)).max() - named
        targets = [
            ("under 1 s", duration(ours), ours.seconds < 1),
            ("that lambda works", f"{excess:.0e}", excess < 1e-8),
        ]
        report.row("**simsupport**", duration(ours), "", f"names {named:g}", targets=targets)
        return
    report.row("**simsupport**", duration(ours), "", f"{np.mean(W != 0):.0%} non-zero")

    if ours.seconds > 0.05:
        both, shared = best_of_five(A, lam, 2)
        gain, same = ours.seconds / both.seconds, np.array_equal(shared, W)
        targets = [("1.7× on two cores", f"{figure(gain)}×", gain >= 1.7 and same)]
        result = "the same" if same else "different"
        report.row("n_jobs=2", duration(both), ratio(both, ours), result, targets=targets)

    with stored(A, np.zeros(p)) as problem:
        run = measure("peers.highs", problem, lam=lam, columns=BY_HIGHS)
    run = replace(run, seconds=run.seconds * p / BY_HIGHS)
    theirs = abs(coefficients(run.answer, p)[0]).sum(axis=0)
    gap = np.abs(abs(W[:, :BY_HIGHS]).sum(axis=0) - theirs).max()
    cells = f"HiGHS, from {BY_HIGHS} columns", duration(run), ratio(run, ours)
    targets = [("same objective", f"{gap:.0e}", gap < 1e-8)]
    report.row(*cells, f"objectives differ by {gap:.0e}", targets=targets)
