"""Suites for the paths of every family and penalty, and for cross-validation."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import assess
from benchmarks.harness import ONCE, CallFailedError, Run, measure, patience
from benchmarks.report import duration, faster, memory, ratio
from benchmarks.shapes import draw

# Each rung is about ten times more accurate than the last: glmnet and adelie bound a squared step.
SQUARED = [10.0**-k for k in range(7, 24, 2)]
LINEAR = [10.0**-k for k in range(4, 15)]
PEERS = {
    "R glmnet": ("R.path", SQUARED),
    "adelie": ("peers.adelie", SQUARED),
    "scikit-learn lasso_path": ("peers.sklearn", LINEAR),
    "celer": ("peers.celer", LINEAR),
    "scikit-learn lars_path": ("peers.lars", [None]),
    "skglm": ("peers.skglm", LINEAR),
}
NEARLY = 0.85  # an inaccurate run that used this share of its time limit ends the ladder
PATH_COLUMNS = ["Call", "Time", "Ratio", "KKT", "Wrong supports", "Extra memory", "Target"]
CV_COLUMNS = ["Call", "Time", "Ratio", "CV error off by", "Extra memory", "Target"]


def climb(peer, problem, lambdas, check, limit, **options):
    """Find the loosest tolerance at which a peer is accurate enough.

    Returns the run, its accuracy and the tolerance. If the time limit or the end of the ladder
    comes first, the run is marked as cut off: no tighter tolerance would be faster.
    """
    call, ladder = PEERS[peer]
    for tol in ladder:
        settings = options | {"lambdas": lambdas} | ({"tol": tol} if tol else {})
        run = measure(call, problem, limit=limit, repeats=ONCE, **settings)
        if run.cut_off:
            return run, None, tol
        accuracy = check(run.answer)
        if accuracy.enough and len(run.answer["lambdas"]) == len(lambdas):
            return measure(call, problem, **settings) if run.seconds < 3 else run, accuracy, tol
        if run.seconds > NEARLY * limit:
            break
    return replace(run, cut_off=True), accuracy, tol


def path_row(report, problem, label, run, ours, accuracy, targets=()):
    kkt = f"{accuracy.kkt:.0e}" if accuracy else ""
    wrong = f"{accuracy.wrong:.0%}" if accuracy and accuracy.wrong is not None else ""
    cells = duration(run), "" if run is ours else ratio(run, ours), kkt, wrong, memory(run, problem)
    report.row(label, *cells, targets=targets)


def race(report, problem, peers, ours, check, **options):
    """Time each peer at equal accuracy, and hold ours to twice the speed of the fastest."""
    runs, limit = {}, patience(ours)
    for peer in peers:
        try:
            run, accuracy, tol = climb(
                peer, problem, ours.answer["lambdas"], check, limit, **options
            )
        except CallFailedError:
            report.row(peer, "failed")
            continue
        path_row(report, problem, f"{peer}, tol {tol:.0e}" if tol else peer, run, ours, accuracy)
        if run.cut_off and accuracy and run.seconds < NEARLY * limit:
            continue  # it never reached the accuracy, so it has no time to compare
        runs[peer] = run
        limit = min(limit, max(1.3 * run.seconds, 0.5))  # it need only be known to be slower
    if runs:
        best = min(runs, key=lambda peer: (runs[peer].seconds, runs[peer].cut_off))
        cells = f"*fastest peer: {best}*", duration(runs[best]), ratio(runs[best], ours)
        report.row(*cells, targets=[faster(2, runs[best], ours, "the fastest peer")])


def exactness_and_memory(shape, problem, ours, accuracy):
    targets = [("KKT < 1e-8", f"{accuracy.kkt:.0e}", accuracy.kkt < 1e-8)]
    used = memory(ours, problem)
    if shape.layout == "sparse" and 8 * shape.n * shape.p >= 1e8:
        targets.append(("never dense", used, ours.memory < 8 * shape.n * shape.p))
    elif problem.nbytes >= 2e8:
        targets.append(("one copy of X", used, round(ours.memory / problem.nbytes, 1) <= 1))
    return targets


def own_rows(report, shape, problem, **options):
    """Time our three ways; return the default's run, and a check of any answer against it."""
    ours = measure("ours.path", problem, **options)

    def check(answer):
        return assess(problem, answer, ours.answer, **options)

    # Our supports are the reference, which their KKT residual has to justify.
    accuracy = assess(problem, ours.answer, **options)
    targets = exactness_and_memory(shape, problem, ours, accuracy)
    path_row(report, problem, "**simsupport**", ours, ours, accuracy, targets)
    for label, choice in (
        ('solver="glmnet"', {"solver": "glmnet"}),
        ("thresh=1e-7", {"thresh": 1e-7}),
    ):
        run = measure("ours.path", problem, limit=max(patience(ours), 2), **options, **choice)
        targets = [faster(1, run, ours, "the other solver")] if "solver" in choice else []
        accuracy = None if run.cut_off else check(run.answer)
        path_row(report, problem, f"simsupport, {label}", run, ours, accuracy, targets)
    return ours, check


def default_row(report, problem, ours, check, times, limit, **options):
    default = measure("R.path", problem, limit=max(patience(ours), limit), **options)
    accuracy = None if default.cut_off else check(default.answer)
    targets = [faster(times, default, ours, "R's default")]
    path_row(report, problem, "R glmnet, default", default, ours, accuracy, targets)


def path(report, shape, family="gaussian"):
    with draw(shape, family) as problem:
        ours, check = own_rows(report, shape, problem, family=family)
        times = 2 if shape.n >= 5 * shape.p and shape.p >= 200 else 1 / 1.5
        default_row(report, problem, ours, check, times, 10, family=family)
        if family == "binomial":
            race(report, problem, ["R glmnet", "adelie"], ours, check, family=family)
        else:
            peers = ["adelie", "R glmnet", "scikit-learn lasso_path", "celer"]
            exact = [] if shape.layout == "sparse" else ["scikit-learn lars_path"]
            race(report, problem, peers + exact, ours, check)


def family(report, case):
    options = {"family": case.family, "grouped": case.grouped}
    with draw(case.shape, case.family) as problem:
        ours, check = own_rows(report, case.shape, problem, **options)
        default_row(report, problem, ours, check, 1 / 2, 2, **options)
        race(report, problem, ["R glmnet"], ours, check, **options)


def logistic(report, shape):
    path(report, shape, "binomial")


def concave(report, shape):
    with draw(shape) as problem:
        for penalty, gamma in [("scad", 3.7), ("mcp", 3.0)]:
            options = {"penalty": penalty, "gamma": gamma}

            def check(answer, options=options):
                return assess(problem, answer, **options)

            ours = measure("ours.concave", problem, **options)
            label = f"**simsupport**, {penalty.upper()}"
            path_row(report, problem, label, ours, ours, check(ours.answer))
            race(report, problem, ["skglm"], ours, check, **options)


def cv(report, shape):
    with draw(shape) as problem:
        ours = measure("ours.cv", problem)

        def row(label, run, targets=()):
            gap = ""
            if run.answer and run is not ours:
                pairs = zip(run.answer["mean_error"], ours.answer["mean_error"], strict=False)
                gap = f"{np.max([abs(theirs / exact - 1) for theirs, exact in pairs]):.0e}"
            cells = duration(run), "" if run is ours else ratio(run, ours), gap
            report.row(label, *cells, memory(run, problem), targets=targets)

        row("**simsupport**", ours)
        tall, limit = shape.n >= 5 * shape.p, max(6 * ours.seconds, 2)
        default = measure("R.cv", problem, limit=limit if tall else patience(ours))
        row("R cv.glmnet, default", default, [faster(5, default, ours)] if tall else [])
        if tall:
            return

        exact = measure("ours.path", problem, repeats=ONCE).answer
        limit = patience(ours)
        single, _, tol = climb(
            "R glmnet",
            problem,
            exact["lambdas"],
            lambda fit: assess(problem, fit, exact),
            limit / 5,
        )
        tight = Run(limit, cut_off=True)
        if not default.cut_off:
            tight = measure("R.cv", problem, limit=limit, tol=tol)
        if single.cut_off:  # equal accuracy may need a tighter tolerance still
            tight = replace(tight, cut_off=True)
        row(f"R cv.glmnet, tol {tol:.0e}", tight, [faster(2, tight, ours)])
