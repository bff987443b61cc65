"""Problems to solve, and the KKT conditions written out from the objective."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import expit, softmax

import simsupport as ss

FAMILIES = {
    name: {"family": name}
    for name in ("gaussian", "binomial", "poisson", "multinomial", "mgaussian", "cox")
} | {"grouped": {"family": "multinomial", "grouped": True}}


def problem(n, p, seed=0, density=1.0, binary=False):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))) * (rng.random((n, p)) < density)
    y = X[:, :4] @ [2.0, -1.5, 1.0, 0.5][: min(p, 4)] + rng.normal(size=n)
    return X, (y > np.median(y)).astype(float) if binary else y


def outcome(y, kind, seed=0):
    """Turn a continuous outcome into one of any family."""
    rng, z = np.random.default_rng(seed), (y - y.mean()) / y.std()
    if kind == "cox":
        time = np.ceil(20 * rng.exponential(np.exp(-z.clip(-5, 5))))
        return ss.Survival(time, np.arange(len(y)) % 4 > 0)
    if kind in ("multinomial", "grouped"):
        return np.array(["low", "mid", "top"])[3 * y.argsort().argsort() // len(y)]
    if kind == "mgaussian":
        return np.outer(z, [1, -2, 0.3]) + rng.normal(size=(len(y), 3))
    if kind == "poisson":
        return rng.poisson(np.exp(1 + z.clip(-5, 5) / 2))
    return 1.0 * (y > np.median(y)) if kind == "binomial" else y


def stacked(path):
    """A path's coefficients as a dense (K, p, L) array."""
    return np.array(
        [c.toarray() for c in path.coef] if isinstance(path.coef, list) else [path.coef.toarray()]
    )


def residuals(y, link, family, w):
    """Minus the slope of the loss in each row's (n, K) link, per unit of weight."""
    if family == "cox":
        out = 1.0 * y.event
        for time in np.unique(y.time[y.event & (w > 0)]):
            at_risk = (y.time >= time) & (w > 0)
            risk = np.exp(link[at_risk, 0] - link[at_risk].max())
            out[at_risk] -= w[y.event & (y.time == time)].sum() * risk / (w[at_risk] @ risk)
        return out[:, None]
    if family in ("binomial", "multinomial"):
        y = np.asarray(y if np.ndim(y) == 2 else pd.get_dummies(y), dtype=float)
        y = y / y.sum(axis=1, keepdims=True)
        return y[:, 1:] - expit(link) if family == "binomial" else y - softmax(link, axis=1)
    return np.reshape(y, link.shape) - (np.exp(link) if family == "poisson" else link)


def scores(X, y, coef, intercept, family="gaussian"):
    """Each column's correlation with the residuals, over its standard deviation: (p, L)."""
    link = X @ coef + intercept
    residuals = y[:, None] - (expit(link) if family == "binomial" else link)
    return (X - X.mean(axis=0)).T @ residuals / len(y) / X.std(axis=0)[:, None]


def kkt(X, y, path, **options):
    """The worst KKT residual as a share of lambda, for a path fitted with these options."""
    X = X.toarray() if sp.issparse(X) else np.asarray(X, dtype=float)
    (n, p), family, get = X.shape, options.get("family", "gaussian"), options.get
    w = np.asarray(get("weights", np.ones(n)), dtype=float)
    if "nomial" in family and np.ndim(y) == 2:
        w = w * np.sum(y, axis=1)
    w, offset = w / w.sum(), np.reshape(get("offset", np.zeros(n)), (n, -1))
    intercept, alpha = get("fit_intercept", True) and family != "cox", get("l1_ratio", 1.0)
    varies = np.ptp(X[w > 0], axis=0) > 0
    sd = np.sqrt(w @ (X - w @ X) ** 2) if get("standardize", True) else np.ones(p)
    sd = np.where(varies, sd, np.inf if intercept or get("standardize", True) else 1)[:, None]
    given = np.asarray(get("penalty_factor", np.ones(p)), dtype=float)[:, None]
    v = np.where(np.isinf(given), 1, given)
    v /= v.mean()
    lower, upper = (
        np.where(np.isinf(given), 0, np.reshape(get(side, default), (-1, 1)))
        for side, default in (("lower", -np.inf), ("upper", np.inf))
    )
    ridge = 1 - alpha
    if family == "gaussian":
        rest = y - offset[:, 0]
        ridge /= np.sqrt(w @ (rest - intercept * (w @ rest)) ** 2)
    grouped, worst = family == "mgaussian" or get("grouped", False), 0.0
    Z = (X - (intercept or family == "cox") * (w @ X)) / sd.T

    def size(a):
        return np.linalg.norm(a, axis=1, keepdims=True) if grouped else np.abs(a)

    for lam, b, a in zip(
        path.lambdas, stacked(path).T, np.atleast_2d(path.intercept).T, strict=True
    ):
        assert ((lower <= b) & (b <= upper)).all()
        assert intercept or not a.any()
        r = w[:, None] * residuals(y, X @ b + a + offset, family, w)
        t = b * np.where(np.isinf(sd), 0, sd)
        force = Z.T @ r - lam * v * (ridge * t + alpha * t / np.where(size(t) > 0, size(t), 1))
        force[np.where(force > 0, b >= upper, b <= lower)] = 0
        gap = size(force) - lam * v * alpha * (size(t) == 0)
        worst = max(worst, max(gap.max(), intercept * np.abs(r.sum(axis=0)).max()) / (lam or 1))
    return worst
