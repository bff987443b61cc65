"""The test of whether y depends on any column beyond the kept ones, allowing for the search."""

from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import betaln, gammaln

from ...table import Array
from .posterior import COLLINEAR, Regression, orthonormal
from .splines import natural_basis, new_directions

_ROWS_PER_TERM = 10  # so adjusting costs at most a tenth of the rows
_NEW = 1e3  # times the ridge; a term that repeats earlier ones is left with a few times that


def kept_terms(kept: Array) -> Array:
    """Return the kept columns, then splines and products of them as far as the rows allow.

    What these terms miss of the kept columns' effect on y, another column could pick up.
    """
    n, d = kept.shape
    room = n // _ROWS_PER_TERM - d
    pairs = [a * b for a, b in combinations(kept.T, 2)] if d * (d - 1) <= room else []
    values = [np.unique(np.round(x, 9)) for x in kept.T]
    # Knots that grow as the cube root of n leave a bias that shrinks faster than the noise.
    count = 2 + (room - len(pairs)) // max(sum(len(v) > 2 for v in values), 1)
    count = min(count, round(n ** (1 / 3)) + 1)
    curves = [np.empty((n, 0))]
    for x, knots in zip(kept.T, values, strict=True):
        if count > 2:
            if len(knots) > count:
                knots = np.unique(np.round(np.quantile(x, np.linspace(0, 1, count)), 9))
            curves.append(natural_basis(x, knots)[:, 2:])
    return np.c_[kept, new_directions(np.column_stack(curves + pairs), kept)]


def signal_p_value(regression: Regression, support: Array, any_spread: bool) -> float:
    """Bound the chance that noise gives as good a fit as the best variable, or as ``support``."""
    if regression.max_size == 0:
        return 1.0
    supports = [regression.best(), support] if len(support) else [regression.best()]
    design = regression.design
    return min(
        terms_p_value(regression, design.take(design.columns(each)), len(each), any_spread)
        for each in supports
    )


def nested_p_value(
    regression: Regression, terms: Array, counts: Array, any_spread: bool
) -> tuple[float, int]:
    """Return the least `terms_p_value` of the first k variables, and that k.

    Those have the first ``counts[k - 1]`` of the terms, so one Cholesky factor gives every fit.
    """
    weighed = regression.working.curvature.weigh(terms)
    gram, known = weighed.T @ weighed, regression.basis.T @ weighed
    ridge = COLLINEAR * gram.diagonal().max(initial=0) + 1e-300
    root = np.linalg.cholesky(gram - known.T @ known + ridge * np.eye(len(gram)))
    gains = np.cumsum(solve_triangular(root, regression.response @ weighed, lower=True) ** 2)
    ranks = np.cumsum(root.diagonal() ** 2 > _NEW * ridge)
    left = np.maximum(regression.total - gains, 1.0)
    shares, df, p = left / (left + gains), regression.df, regression.n_free
    logs = [log_p_value(shares[m], ranks[m], df, k, p) for k, m in enumerate(counts - 1, 1)]
    k = int(np.argmin([0.0, *logs]))
    return terms_p_value(regression, terms[:, : counts[k - 1]], k, any_spread) if k else 1.0, k


def terms_p_value(regression: Regression, terms: Array, k: int, any_spread: bool) -> float:
    """Bound the chance that noise is fitted as well by such terms of any k variables.

    With ``any_spread`` the noise need not be alike in all rows, so the test must also pass with the
    sandwich estimate of the variance. That takes each row's residual as the other rows would leave
    it, and has only as many degrees of freedom as there are rows that carry the fit.
    """
    basis, response = orthonormal(regression.adjusted(terms)), regression.response
    fitted, d, p = basis @ (response @ basis), basis.shape[1], regression.n_free
    gain = float(fitted @ fitted)
    left = max(regression.total - gain, 1.0)
    log_p = log_p_value(left / (left + gain), d, regression.df, k, p)
    if any_spread and log_p < 0:
        spare = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), COLLINEAR)
        shares = fitted**2 / gain
        rows = 1 / (shares @ shares)
        left = max(rows * shares @ ((response - fitted) / spare) ** 2, COLLINEAR)
        log_p = max(log_p, log_p_value(left / (left + gain), d, rows + d, k, p))
    return float(np.exp(log_p))


def log_p_value(share: float, d: int, df: float, k: int, p: int) -> float:
    """Bound the chance that some support leaves as little of noise as one that left ``share``.

    That one has k of the p variables, in d terms. This is a union bound over the F tests of all
    supports, in which size k has 1 / (k (k + 1)) of the level. ``df`` is the residual degrees of
    freedom with no support.
    """
    if not 0 < d < df:
        return 0.0
    a, b = (df - d) / 2, d / 2
    # The incomplete beta function underflows, so its series is bounded by a geometric one.
    ratio = share * max((a + b) / (a + 1), 1)
    if ratio >= 1:
        return 0.0
    tail = a * np.log(share) + b * np.log1p(-share) - np.log(a * (1 - ratio)) - betaln(a, b)
    supports = gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1)
    return min(float(tail + supports + np.log(k * (k + 1))), 0.0)
