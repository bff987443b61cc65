"""Paths and cross-validation against R's glmnet and lars, on the cases of glmnet.R and families.R.

A plain run (``thresh=1e-7``) must reproduce R's default run, iteration error and all. An exact
path, by either solver, must reproduce R run to convergence. Errors in coefficients are relative to
the largest coefficient at the same lambda, or to 1% of the path's largest where that is more, since
near lambda_max they all vanish.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import simsupport as ss
from tests.parity.reference import load
from tests.paths.optimality import kkt, stacked

TOLERANCE = 1e-8
SOURCES = {name: load(name) for name in ("glmnet", "families")}
RUNS = {"plain": {"thresh": 1e-7}, "walk": {}, "finished": {"solver": "glmnet"}}


def each(kind):
    cases = [
        case | {"source": source, "options": dict(case["options"])}  # R writes no options as []
        for source, stored in SOURCES.items()
        for case in stored[kind]
    ]

    def name(case):
        options = (f"{key}={value}" for key, value in case["options"].items())
        return "-".join([case["source"], case["data"], case["family"], *options])

    return pytest.mark.parametrize("case", cases, ids=name)


def problem(case):
    data = SOURCES[case["source"]]["data"][case["data"]]
    X = np.array(data["X"], dtype=float)
    options = {
        key: np.array(data[value]) if isinstance(value, str) and value in data else value
        for key, value in case["options"].items()
    }
    if "penalty_factor" in options:  # JSON holds infinity as text
        options["penalty_factor"] = options["penalty_factor"].astype(float)
    y = options.pop("y", np.array(data[case["family"]]))
    if case["data"].startswith("sparse"):
        X = sparse.csc_array(X)
    return (
        X,
        ss.Survival(*y.T) if case["family"] == "cox" else y,
        options | {"family": case["family"]},
    )


def expected_of(case, run):
    """Return the options of a run and what R gave. R's Cox no longer iterates as the Fortran's."""
    if run == "plain" and case["family"] == "cox":
        return {"thresh": 1e-24}, case["converged"]
    return RUNS[run], case["default" if run == "plain" else "converged"]


@pytest.mark.parametrize("run", RUNS)
@each("paths")
def test_path_matches_r(case, run):
    X, y, options = problem(case)
    relax, (solver, expected) = options.pop("relax", False), expected_of(case, run)
    path = ss.lasso_path(X, y, **solver, **options)
    if run != "plain":
        assert kkt(X, y, path, **options) < TOLERANCE
    path = path.relaxed(0.25) if relax else path
    assert_allclose(path.lambdas, expected["lambdas"], rtol=TOLERANCE)

    ours = np.vstack(stacked(path))
    parts = (np.atleast_1d(expected["coef"][key]) for key in ("data", "indices", "indptr"))
    coef = sparse.csc_array(tuple(parts), shape=ours.shape).toarray()
    if (
        run != "plain"
        and "upper" in options
        and (options.get("grouped") or case["family"] == "mgaussian")
    ):
        # R clips a group one coefficient at a time, and can miss the minimum that kkt confirms.
        assert_allclose(ours, coef, atol=0.05)
        return
    # R labels a ridge's first solution with lambda_max, but solves it at infinity.
    shown = slice(
        int(run != "plain" and options.get("l1_ratio") == 0 and "lambdas" not in options), None
    )
    size = np.maximum(np.abs(coef).max(axis=0), 0.01 * np.abs(coef).max())
    intercept = np.array(expected["intercept"])
    for got, right, scale in [
        (ours / size, coef / size, 1),
        (path.dev_ratio, np.array(expected["dev_ratio"]), 1),
        (path.intercept, intercept, np.abs(intercept).max()),
    ]:
        assert_allclose(got[..., shown], right[..., shown], rtol=0, atol=TOLERANCE * scale)
    # At lambda_max R can leave a rounding error as a "non-zero" coefficient.
    selected = np.abs(coef) > 1e-12 * size
    assert_array_equal((ours != 0)[:, shown], selected[:, shown])
    df = selected.reshape(-1, X.shape[1], len(path.lambdas)).any(axis=0).sum(axis=0)
    assert_array_equal(path.df[shown], df[shown])


@pytest.mark.parametrize("run", ["plain", "walk"])
@each("cvs")
def test_cross_validation_matches_r(case, run):
    X, y, options = problem(case)
    solver, expected = expected_of(case, run)
    cv = ss.cv_lasso(X, y, **solver, **options)
    for name, value in expected.items():
        assert_allclose(getattr(cv, name), value, rtol=TOLERANCE, err_msg=name)


@pytest.mark.parametrize("name", SOURCES["glmnet"]["entry_order"])
def test_order_of_entry_matches_lars(name):
    X, y, _ = problem({"source": "glmnet", "data": name, "family": "gaussian", "options": {}})
    path = ss.lasso_path(X, y)
    # lars goes on to lambda = 0, so it may name more variables than the grid reaches.
    assert len(path.entry_order) >= path.entered.sum() > 0
    assert list(path.entry_order) == SOURCES["glmnet"]["entry_order"][name][: len(path.entry_order)]
