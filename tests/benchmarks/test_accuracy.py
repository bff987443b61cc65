"""The benchmarks' yardstick must pass a true solution and catch a false one."""

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import hadamard

import simsupport as ss
from benchmarks.accuracy import assess
from benchmarks.shapes import Problem, Shape, draw
from tests.paths.optimality import FAMILIES, kkt, stacked

# With orthonormal columns the LASSO soft-thresholds the scores, and MCP firm-thresholds them.
X = hadamard(8)[:, 1:4].astype(float)
SCORES, LAMBDAS = np.array([[4.0], [-1.5], [0.2]]), np.array([2.0, 1.0])
PROBLEM = Problem(X, X @ SCORES[:, 0], np.arange(3), "")
SOFT = np.sign(SCORES) * np.maximum(np.abs(SCORES) - LAMBDAS, 0)


def answer(coef, intercept=0.0):
    coef = sparse.csc_array(coef)
    parts = {"data": coef.data, "indices": coef.indices, "indptr": coef.indptr}
    return {"lambdas": LAMBDAS, "intercept": intercept, "coef": parts}


def test_closed_form_solutions_pass():
    assert assess(PROBLEM, answer(SOFT), answer(SOFT)).enough
    firm = np.where(np.abs(SCORES) > 3 * LAMBDAS, SCORES, 1.5 * SOFT)
    assert assess(PROBLEM, answer(firm), penalty="mcp", gamma=3).kkt < 1e-14


@pytest.mark.parametrize(
    ("row", "value", "kkt", "wrong"),
    [(0, 3.01, 0.01, 0.0), (1, 0.0, 0.5, 0.5), (2, 1e-6, 0.8, 0.5)],
    ids=["inexact", "missed", "spurious"],
)
def test_each_kind_of_error_is_measured(row, value, kkt, wrong):
    coef = SOFT.copy()
    coef[row, 1] = value
    accuracy = assess(PROBLEM, answer(coef), answer(SOFT))
    assert accuracy.kkt == pytest.approx(kkt, rel=1e-5)
    assert accuracy.wrong == wrong
    assert not accuracy.enough


def test_a_wrong_intercept_is_caught():
    assert assess(PROBLEM, answer(SOFT, intercept=0.1)).kkt == pytest.approx(0.1)


@pytest.mark.parametrize("kind", ["poisson", "cox", "mgaussian", "multinomial", "grouped"])
def test_each_family_is_judged_as_the_tests_judge_it(kind):
    options = FAMILIES[kind]
    with draw(Shape(80, 12, signals=3), options["family"]) as problem:
        y = ss.Survival(*problem.y.T) if kind == "cox" else problem.y
        path = ss.lasso_path(problem.X, y, n_lambda=8, thresh=1e-5, **options)
        coef = sparse.csc_array(np.vstack(stacked(path)))
        parts = {name: getattr(coef, name) for name in ("data", "indices", "indptr")}
        answer = {"lambdas": path.lambdas, "intercept": path.intercept, "coef": parts}
        expected = kkt(problem.X, y, path, **options)
        assert assess(problem, answer, **options).kkt == pytest.approx(expected)
        assert expected > 1e-4
