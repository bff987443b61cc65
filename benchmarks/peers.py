"""The calls of the Python peers, run in their own environment. The R peers are in worker.R."""

import adelie as ad
import numpy as np
from abess import LinearRegression
from celer import celer_path
from scipy import sparse
from scipy.interpolate import make_interp_spline
from scipy.optimize import linprog
from skglm.datafits import Quadratic
from skglm.penalties import SCAD, MCPenalty
from skglm.solvers import AndersonCD
from sklearn.linear_model import LassoCV, lars_path, lasso_path


def adelie(X, y, lambdas, tol, family="gaussian"):
    X = ad.matrix.sparse(X) if sparse.issparse(X) else np.asfortranarray(X)
    state = ad.grpnet(
        X,
        getattr(ad.glm, family)(y),
        lmda_path=np.array(lambdas),
        tol=tol,
        irls_tol=max(tol, 1e-14),
        max_iters=10**9,
        early_exit=False,
        progress_bar=False,
    )
    return {"lambdas": state.lmdas, "intercept": state.intercepts, "coef": state.betas.T}


def _centred(solve, X, lambdas):
    """Run a solver that has no intercept. Dense X is centred already; sparse X gets an offset."""
    if not sparse.issparse(X):
        coef = solve(np.require(np.asarray(X), requirements="W"))  # celer refuses read-only X
        return {"lambdas": lambdas, "intercept": np.zeros(len(lambdas)), "coef": coef}
    mean = np.asarray(X.mean(axis=0)).ravel()
    coef = solve(X, X_offset=mean, X_scale=np.ones_like(mean))
    return {"lambdas": lambdas, "intercept": -mean @ coef, "coef": coef}


def celer(X, y, lambdas, tol):
    def solve(X, **offset):
        return celer_path(X, y, "lasso", alphas=lambdas, tol=tol, max_iter=100, prune=1, **offset)[
            1
        ]

    return _centred(solve, X, lambdas)


def sklearn(X, y, lambdas, tol):
    def solve(X, **offset):
        return lasso_path(X, y, alphas=lambdas, tol=tol, max_iter=10**7, copy_X=False, **offset)[1]

    return _centred(solve, X, lambdas)


def lars(X, y, lambdas):
    def solve(X):
        knots, _, coef = lars_path(
            X, y, Gram="auto", method="lasso", alpha_min=lambdas[-1], max_iter=5 * min(X.shape)
        )
        entered = np.flatnonzero(coef.any(axis=1))
        on_grid = np.zeros((X.shape[1], len(lambdas)))
        places, first = np.unique(-knots, return_index=True)  # tied columns repeat a knot
        line = make_interp_spline(places, coef[entered][:, first], k=1, axis=1)
        on_grid[entered] = line(-np.minimum(lambdas, knots[0]))
        return on_grid

    return _centred(solve, X, lambdas)


def skglm(X, y, lambdas, tol, penalty, gamma):
    intercept, p = sparse.issparse(X), X.shape[1]  # a dense X is centred already
    concave = {"scad": SCAD, "mcp": MCPenalty}[penalty](lambdas[0], gamma)
    solver = AndersonCD(tol=tol * lambdas[-1], fit_intercept=intercept, max_iter=1000)
    X = X if intercept else np.asfortranarray(X)
    coef = solver.path(X, y, Quadratic(), concave, np.array(lambdas))[1]
    return {"lambdas": lambdas, "intercept": coef[p:].sum(axis=0), "coef": coef[:p]}


def lasso_cv(X, y):
    return {"selected": np.flatnonzero(LassoCV(cv=10).fit(X, y).coef_)}


def abess(X, y):
    return {"selected": np.flatnonzero(LinearRegression(support_size=range(41)).fit(X, y).coef_)}


def highs(A, _, lam, columns):
    """The first columns of CLIME, each as a linear programme in the two signed parts of w."""
    p = len(A)
    constraints = np.block([[A, -A], [-A, A]])
    parts = [
        linprog(np.ones(2 * p), constraints, lam + np.r_[unit, -unit], method="highs").x
        for unit in np.eye(columns, p)
    ]
    return {"coef": np.transpose([x[:p] - x[p:] for x in parts])}
