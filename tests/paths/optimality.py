"""Problems to solve, and the KKT conditions written out from the objective."""

import numpy as np
import scipy.sparse as sp
from scipy.special import expit


def problem(n, p, seed=0, density=1.0, binary=False):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))) * (rng.random((n, p)) < density)
    y = X[:, :4] @ [2.0, -1.5, 1.0, 0.5][: min(p, 4)] + rng.normal(size=n)
    return X, (y > np.median(y)).astype(float) if binary else y


def scores(X, y, coef, intercept, family="gaussian", center=True):
    """Each column's correlation with the residuals, over its standard deviation: (p, L)."""
    X = X.toarray() if sp.issparse(X) else np.asarray(X, dtype=float)
    link = X @ coef + intercept
    residuals = y[:, None] - (expit(link) if family == "binomial" else link)
    sd = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    return (X - center * X.mean(axis=0)).T @ residuals / len(y) / sd[:, None]


def kkt(X, y, path, **options):
    """The worst KKT residual of a standardised path, as a share of lambda."""
    coef = path.coef.toarray()
    score = scores(X, y, coef, path.intercept, **options) / path.lambdas
    return np.where(coef != 0, np.abs(score - np.sign(coef)), np.abs(score) - 1).max()
