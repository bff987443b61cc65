"""The necessary sample size: Fano's inequality on the hard family of Lemma C.1."""

from math import inf, log, sqrt
from typing import Any

import numpy as np

from ..table import Array, check_count, check_number
from .assumptions import check_support, design_constants, row_sum_norm


def hard_family(covariance: Any, support: Any) -> Array:
    """Build the p - s coefficient vectors that Lemma C.1 shows hard to tell apart.

    They share all of the support but its last variable, and each adds one variable from
    outside it. Every index has variance 1, and the difference of two has at most 4/s.

    Parameters
    ----------
    covariance : array-like of shape (p, p)
        Σ.
    support : array-like of shape (p,)
        Non-zero on a set of at least two variables.

    Returns
    -------
    ndarray of shape (p - s, p)
    """
    sigma, inside = check_support(covariance, support)
    s, outside = inside.sum(), np.flatnonzero(~inside)
    if s < 2 or not len(outside):
        raise ValueError("The hard family needs two variables in the support and one outside.")
    shared = np.zeros(len(sigma))
    shared[np.flatnonzero(inside)[:-1]] = 1
    variance, own = shared @ sigma @ shared, np.diag(sigma)[outside]
    if variance <= 0 or own.min() <= 0:
        raise ValueError("covariance is not positive definite.")
    shared *= sqrt((s - 1) / s / variance)
    cross = sigma[outside] @ shared
    # The root of own b² + 2 cross b = 1/s with the sign of cross, positive if that is zero.
    size = 1 / (s * (np.sqrt(cross**2 + own / s) + np.abs(cross)))
    family = np.tile(shared, (len(outside), 1))
    family[np.arange(len(outside)), outside] = np.where(cross < 0, -size, size)
    return family


def hard_family_balance(covariance: Any, support: Any) -> float:
    """Compute c_Σ of (C.2), a floor on the smallest over the largest coefficient in the family.

    The arguments are those of `hard_family`; the irrepresentable condition is assumed.
    """
    design = design_constants(covariance, support)
    sigma, inside = check_support(covariance, support)
    if design.kappa <= 0 or inside.all():
        raise ValueError("c_Σ needs variables outside the support, and κ above zero.")
    own = np.diag(sigma)[~inside]
    reach = (1 - design.kappa) * row_sum_norm(sigma[np.ix_(inside, inside)])
    return min(
        sqrt(own.min() / design.lambda_max) / 2,
        (sqrt(reach**2 + own.min() * design.lambda_min) - reach) / own.max(),
    )


def information_bound(s: int, kl_constant: float, *, pairwise: bool = True) -> float:
    """Bound the information in one observation about which member of the hard family is true.

    ``kl_constant`` is Ξ of (C.1): L²/2 for an L-Lipschitz link with standard normal noise.
    The paper's proof compares the members in pairs, and its bound is infinite unless s > 8Ξ.
    With ``pairwise=False`` each is compared with the part that they share, which is half as far
    away. That bound needs only s > 2Ξ, and proves the lemma as printed.
    """
    spread = 4 if pairwise else 1  # s times the variance of the difference of two indexes
    ratio = 2 * spread * check_number(kl_constant, "kl_constant") / check_count(s, "s", 2)
    return 1 / sqrt(1 - ratio) - 1 if ratio < 1 else inf


def fano_bound(n: float, p: int, s: int, kl_constant: float, *, pairwise: bool = True) -> float:
    """Bound from below any method's chance of a wrong support, averaged over the hard family.

    Parameters
    ----------
    n : float
        The sample size.
    p, s : int
        The number of variables and the size of the support.
    kl_constant : float
        Ξ; see `information_bound`.
    pairwise : bool, default True
        Use the paper's bound on the information, and not the sharper one.

    Returns
    -------
    float
        Zero where the inequality says nothing.
    """
    information = check_number(n, "n") * information_bound(s, kl_constant, pairwise=pairwise)
    return max(0.0, 1 - (information + log(2)) / log(check_count(p, "p", s + 2) - s))
