"""How accurate a path is, by the same measure for every tool and with none of their code."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

ROUNDING = 1e-12  # a smaller coefficient counts as zero, as solvers leave these at lambda_max


@dataclass(frozen=True)
class Accuracy:
    kkt: float  # worst violation of the optimality conditions, as a share of lambda
    wrong: float | None  # share of lambdas whose support is not the reference's

    @property
    def enough(self):
        """The bar that a peer must reach to count as equally accurate.

        A run as exact as ours passes whatever its support, which need not be unique.
        """
        return (self.kkt <= 1e-4 and not self.wrong) or self.kkt <= 1e-8


def coefficients(answer, p):
    """A (p, L) array for each linear predictor; an answer stacks them."""
    parts = [np.atleast_1d(answer["coef"][key]) for key in ("data", "indices", "indptr")]
    width = len(np.atleast_2d(answer.get("intercept", 0)))
    coef = sparse.csc_array(tuple(parts), shape=(width * p, len(parts[2]) - 1))
    coef.data[np.abs(coef.data) < ROUNDING] = 0
    coef.eliminate_zeros()
    return [coef[k * p : (k + 1) * p] for k in range(width)]


def assess(
    problem,
    answer,
    reference=None,
    family="gaussian",
    grouped=False,
    l1_ratio=1,
    penalty="lasso",
    gamma=None,
):
    """Check optimality on unit-variance columns, and compare supports with a reference path.

    Copies of a column count as one, since any of them may stand for the rest.
    """
    X, y = problem.X, problem.y
    n, p = X.shape
    lambdas, coefs = np.array(answer["lambdas"]), coefficients(answer, p)
    used = np.unique(np.concatenate([coef.indices for coef in coefs]))
    part, beta = X if len(used) == p else X[:, used], np.array([c[used].toarray() for c in coefs])
    link = np.array([part @ b for b in beta]) + np.atleast_2d(answer["intercept"])[:, None]
    residuals = _residuals(y, link, family)
    score = np.array([X.T @ residual for residual in residuals]) / (n * lambdas)
    score[:, used] -= (1 - l1_ratio) * beta / (y.std() if family == "gaussian" else 1)
    score /= l1_ratio

    def size(values):
        shared = grouped or family == "mgaussian"
        return np.linalg.norm(values, axis=0, keepdims=True) if shared else np.abs(values)

    violation, norms = size(score) - 1, size(beta)
    slope = _slope(norms / lambdas, penalty, gamma) * beta / np.where(norms > 0, norms, 1)
    violation[:, used] = np.where(norms > 0, size(score[:, used] - slope), violation[:, used])
    kkt = max(violation.max(), np.abs(residuals.mean(axis=1) / lambdas).max())
    if reference is None:
        return Accuracy(kkt, None)

    ours, true = (
        problem.copies @ sum(map(abs, each)) for each in (coefs, coefficients(reference, p))
    )
    shared = min(ours.shape[1], true.shape[1])
    differs = (ours[:, :shared] != 0) != (true[:, :shared] != 0)
    return Accuracy(kkt, np.mean(differs.sum(axis=0) > 0))


def last_kkt(problem, answer):
    """The KKT residual of a Gaussian LASSO's last solution, for an X too large to copy."""
    X, lam = problem.X, answer["lambdas"][-1]
    coef = coefficients(answer, X.shape[1])[0][:, [-1]].toarray()[:, 0]
    used = np.flatnonzero(coef)
    residual, worst = problem.y - answer["intercept"][-1] - X[:, used] @ coef[used], 0.0
    for start in range(0, len(coef), 64):
        part, signs = 1.0 * X[:, start : start + 64], np.sign(coef[start : start + 64])
        sd = np.sqrt(np.einsum("ij,ij->j", part, part) / len(X) - part.mean(axis=0) ** 2)
        score = residual @ part / (len(X) * lam * np.where(sd > 0, sd, np.inf))
        worst = max(worst, np.where(signs, np.abs(score - signs), np.abs(score) - 1).max())
    return worst


def _residuals(y, link, family):
    """Minus the slope of each row's loss, for a (K, n, L) link. Survival times have no ties."""
    if family == "cox":
        order = np.argsort(y[:, 0])
        event, risk = y[order, 1:], np.exp(link[0, order] - link.max(axis=1))
        hazard = np.cumsum(event / np.cumsum(risk[::-1], axis=0)[::-1], axis=0)
        return (event - risk * hazard)[None, np.argsort(order)]
    if family == "multinomial":
        return (y == np.unique(y)[:, None])[..., None] - softmax(link, axis=0)
    mean = {"binomial": expit, "poisson": np.exp}.get(family, np.asarray)
    return np.atleast_2d(y.T)[..., None] - mean(link)


def _slope(size, penalty, gamma):
    """The penalty's derivative over lambda, at coefficients of `size` times lambda."""
    if penalty == "scad":
        return np.clip((gamma - size) / (gamma - 1), 0, 1)
    return np.maximum(1 - size / gamma, 0) if penalty == "mcp" else 1
