"""Suites for the paths of every family and penalty, and for cross-validation."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import assess, last_kkt
from benchmarks.harness import ONCE, Run, measure, patience
from benchmarks.report import Target, duration, faster, memory, ratio
from benchmarks.shapes import draw

# Each rung is about ten times more accurate than the last: glmnet and adelie bound a squared step.
SQUARED = [10.0**-k for k in range(7, 24, 2)]
LINEAR = [10.0**-k for k in range(4, 15)]
PEERS = {
    "R glmnet": ("R.path", SQUARED),
    "adelie": ("peers.adelie", SQUARED),
    "lasso_path": ("peers.sklearn", LINEAR),
    "celer": ("peers.celer", LINEAR),
    "lars_path": ("peers.lars", [None]),
    "skglm": ("peers.skglm", LINEAR),
}
NEARLY = 0.85  # an inaccurate run that used this share of its time limit ends the ladder
OWN_COLUMNS = ["Time", "KKT", "Extra memory"]
PATH_COLUMNS = [*OWN_COLUMNS, "Fastest peer", "R default", "R's wrong supports"]
CV_COLUMNS = ["Time", "Extra memory", "R default", "R at equal accuracy"]


def climb(peer, problem, lambdas, check, limit, **options):
    """Find the loosest tolerance at which a peer is accurate enough; return that run and it.

    If the time limit comes first, the run is marked as cut off: no tighter tolerance would be
    faster. If the ladder ends well within the limit, the peer is never accurate and has no run.
    """
    call, ladder = PEERS[peer]
    rungs = iter(ladder)
    for tol in rungs:
        settings = options | {"lambdas": lambdas} | ({"tol": tol} if tol else {})
        run = measure(call, problem, limit=limit, repeats=ONCE, **settings)
        if run.cut_off:
            return run, tol
        accuracy = check(run.answer)
        if len(run.answer["lambdas"]) == len(lambdas) and accuracy.enough:
            return measure(call, problem, **settings) if run.seconds < 1 else run, tol
        if run.seconds > NEARLY * limit:
            return replace(run, cut_off=True), tol
        if accuracy.kkt > 1e-2:  # a hundred times too large, which the next rung will not mend
            next(rungs, None)
    return None, tol


def race(problem, peers, ours, check, **options):
    """Time each peer at equal accuracy; return the fastest's name and run, if any is accurate."""
    runs, limit = {}, patience(ours)
    for peer in peers:
        if run := climb(peer, problem, ours.answer["lambdas"], check, limit, **options)[0]:
            runs[peer] = run
            limit = min(limit, max(1.3 * run.seconds, 0.3))  # it need only be known to be slower
    return min(runs.items(), key=lambda pair: (pair[1].seconds, pair[1].cut_off), default=None)


def peer_cell(best, ours):
    if best is None:
        return "none is accurate"
    name, run = best
    return faster(2, run, ours)._replace(measured=ratio(run, ours) + f" {name}" * (not run.cut_off))


def own_cells(shape, problem, ours, accuracy):
    used = memory(ours, problem)
    if shape.layout == "sparse" and 8 * shape.n * shape.p >= 1e8:
        used = Target("never dense", used, ours.memory < 8 * shape.n * shape.p)
    elif problem.nbytes >= 2e8:
        used = Target("one copy of X", used, ours.memory <= problem.nbytes)
    exact = Target("KKT < 1e-8", f"{accuracy.kkt:.0e}", accuracy.kkt < 1e-8)
    return duration(ours), exact, used


def path(report, case):
    shape, options = case.shape, case.options
    with draw(shape, case.family) as problem:
        ours = measure("ours.path", problem, **options)

        def check(answer):
            return assess(problem, answer, ours.answer, **options)

        # Our supports are the reference, which their KKT residual has to justify.
        cells = own_cells(shape, problem, ours, assess(problem, ours.answer, **options))
        default = measure("R.path", problem, limit=max(patience(ours), 1), **options)
        wrong = "" if default.cut_off else f"{check(default.answer).wrong:.0%}"
        peers, dense = ["R glmnet"], shape.layout != "sparse"
        if case.family in ("gaussian", "binomial") and case.l1_ratio == 1:
            peers.insert(0, "adelie")
        if case.family == "gaussian" and case.l1_ratio == 1:
            peers = ["lars_path"] * dense + ["lasso_path", *peers, "celer"]
        alone = default.cut_off and len(peers) == 1  # a tighter tolerance would be slower still
        best = ("R glmnet", default) if alone else race(problem, peers, ours, check, **options)
        peer = peer_cell(best, ours)
        if best and case.bound_by_gram:
            peer = peer.measured
        times = 1 if case.family == "binomial" and dense else 1 / 3
        report.row(*cells, peer, faster(times, default, ours, "R's default"), wrong)


def gram(report, shape):
    with draw(shape) as problem:
        ours, product = measure("ours.path", problem), measure("ours.gram", problem)
        met = ours.seconds <= 1.3 * product.seconds
        share = Target("≤ 1.3 products", f"{ours.seconds / product.seconds:.2f}×", met)
        report.row(duration(ours), duration(product), share)


def solvers(report, case):
    with draw(case.shape, case.family) as problem:
        ours = measure("ours.path", problem, **case.options)
        exact, plain = (
            measure("ours.path", problem, limit=patience(ours), **case.options, **choice)
            for choice in ({"solver": "glmnet"}, {"thresh": 1e-7})
        )
        report.row(duration(ours), faster(1, exact, ours), ratio(plain, ours))


def concave(report, case):
    options = {"penalty": case.penalty, "gamma": {"scad": 3.7, "mcp": 3.0}[case.penalty]}
    with draw(case.shape) as problem:

        def check(answer):
            return assess(problem, answer, **options)

        ours = measure("ours.concave", problem, **options)
        cells = own_cells(case.shape, problem, ours, check(ours.answer))
        report.row(*cells, peer_cell(race(problem, ["skglm"], ours, check, **options), ours))


def cv(report, shape):
    with draw(shape) as problem:
        ours = measure("ours.cv", problem)
        cells, limit = (duration(ours), memory(ours, problem)), patience(ours)
        if shape.n >= 5 * shape.p:
            default = measure("R.cv", problem, limit=max(6 * ours.seconds, 2))
            report.row(*cells, faster(5, default, ours, "R's default"))
            return

        default, tight = measure("R.cv", problem, limit=limit), Run(limit, cut_off=True)
        if not default.cut_off:
            exact = measure("ours.path", problem, repeats=ONCE).answer
            single, tol = climb(
                "R glmnet",
                problem,
                exact["lambdas"],
                lambda fit: assess(problem, fit, exact),
                limit / 5,
            )
            tight = measure("R.cv", problem, limit=limit, tol=tol)
            if not single or single.cut_off:  # equal accuracy may need a tighter tolerance still
                tight = replace(tight, cut_off=True)
        report.row(*cells, faster(1 / 3, default, ours, "R's default"), faster(2, tight, ours))


def cores(report, case):
    call, options = "ours.cv", case.options
    if case.estimator:
        call, options = "ours.estimator", {"name_": case.estimator}
    with draw(case.shape, case.family) as problem:
        again = {"repeat_below": 8, "repeat_for": 0.2}  # the first call starts the workers
        one, two = (
            Run(measure(call, problem, repeats=again, n_jobs=jobs, **options).wall)
            for jobs in (None, 2)
        )
        gain = one.seconds / two.seconds
        report.row(duration(one), duration(two), Target("≥ 1.7×", f"{gain:.2f}×", gain >= 1.7))


def scale(report, shape):
    with draw(shape) as problem:

        def row(call, run, result):
            share = run.memory / problem.nbytes
            used = Target("half of X", memory(run, problem), share <= 0.5)
            report.row(call, duration(run), result, used)

        for call, options in ("to 500 variables", {"max_df": 500}), ("whole", {}):
            run = measure("ours.path", problem, repeats=ONCE, **options)
            sizes, kkt = np.diff(run.answer["coef"]["indptr"]), last_kkt(problem, run.answer)
            result = f"{len(sizes)} lambdas, {sizes.max():,} variables; last KKT {kkt:.0e}"
            row(f"`lasso_path`, {call}", run, Target("KKT < 1e-8", result, kkt < 1e-8))
        run = measure("ours.estimator", problem, repeats=ONCE, name_="SupportSelector")
        true = np.isin(run.answer["selected"], problem.support)
        found = f"{true.sum()} of {len(problem.support)} signals, {(~true).sum()} others"
        row("`SupportSelector`", run, found)
