"""The sufficient conditions: Theorem 2.10, Remark 2.11 and the lemmas with explicit constants."""

from collections.abc import Sequence
from math import exp, inf, log, sqrt

from ..table import check_count, check_number
from .assumptions import DesignConstants


def lambda_t(design: DesignConstants, xi2: float, n: float, c_t: float = 2.0) -> float:
    """Compute λ_T, the penalty that Remark 2.11 proposes.

    Parameters
    ----------
    design : DesignConstants
    xi2 : float
        ξ², the mean square of Y - c0 X'β0.
    n : float
        The sample size.
    c_t : float, default 2
        C_T. Only values above 1 satisfy Theorem 2.10 i.
    """
    _require_irrepresentable(design)
    spread = 4 * check_number(c_t, "c_t") * design.d_max / design.kappa**2
    return sqrt(_noise(xi2) * spread * design.log_nulls / check_number(n, "n"))


def sufficient_n_ps(design: DesignConstants, c_t: float = 2.0) -> float:
    """Compute the n_ps from which Theorem 2.10 i applies at λ_T (Remark 2.11).

    It is infinite if ``c_t`` is at most 1 or the irrepresentable condition fails.
    """
    if check_number(c_t, "c_t") <= 1 or design.kappa <= 0:
        return inf
    return 16 * design.d_max / ((1 - 1 / c_t) * design.kappa**2 * design.lambda_min)


def sample_size(design: DesignConstants, xi2: float, lam: float) -> float:
    """Compute the n from which Theorem 2.10 i excludes false positives at the penalty ``lam``.

    The result is not rounded, and is infinite if the irrepresentable condition fails.
    """
    variance = dual_variance_bound(design, xi2, lam, n=1)
    return 4 * variance * design.log_nulls / design.kappa**2 if design.kappa > 0 else inf


def dual_variance_bound(design: DesignConstants, xi2: float, lam: float, n: float) -> float:
    """Compute M of Lemma 3.1, which bounds the conditional variance of each Z_j."""
    terms = 4 * design.s / design.lambda_min + _noise(xi2) / check_number(lam, "lam") ** 2
    return design.d_max * terms / check_number(n, "n")


def dual_variance_risk(s: int, theta2: float, n: float) -> float:
    """Bound the chance that Lemma 3.1's M is exceeded; ``theta2`` is θ²."""
    theta2 = check_number(theta2, "theta2", closed=True)
    return 2 * exp(-check_count(s, "s") / 2) + theta2 / check_number(n, "n")


def false_positive_risk(design: DesignConstants, theta2: float, n: float) -> float:
    """Bound the chance of any false positive under Theorem 2.10 i, with its proof's constants.

    A result of 1 or more says nothing.
    """
    _require_irrepresentable(design)
    return 2 * exp(-design.log_nulls) + dual_variance_risk(design.s, theta2, n)


def minimum_signal(
    design: DesignConstants,
    lam: float,
    n: float,
    beta_max: float,
    upsilon: Sequence[float] = (1.0, 1.0, 1.0),
) -> float:
    """Compute the smallest coefficient that Theorem 2.10 ii covers, its inequality (2.5).

    Parameters
    ----------
    design : DesignConstants
    lam : float
        The penalty.
    n : float
        The sample size.
    beta_max : float
        The largest absolute coefficient.
    upsilon : three floats, default (1, 1, 1)
        Υ0, Υ1 and Υ2. The paper shows that they exist but gives no values, so the result is
        an order of magnitude and not a guarantee.
    """
    if len(upsilon) != 3:
        raise ValueError(f"upsilon must hold three constants, not {len(upsilon)}.")
    u0, u1, u2 = (check_number(value, "upsilon", closed=True) for value in upsilon)
    lam, n = check_number(lam, "lam", closed=True), check_number(n, "n")
    bias = design.rho_inf * design.s / n * check_number(beta_max, "beta_max")
    noise = design.inverse_root_norm * sqrt(design.log_nulls / n)
    return u0 * design.inverse_root_norm**2 * lam + u1 * bias + u2 * noise


def screening_nu(sigma2: float, beta_max: float) -> float:
    """Compute ν of Lemma D.1; with ``beta_max`` = 1/√s it is the ν of Proposition 2.4.

    ``sigma2`` is σ², the mean square of Y (not its variance).
    """
    return check_number(beta_max, "beta_max") + 2 * sqrt(2 * check_number(sigma2, "sigma2"))


def screening_risk(sigma2: float, eta: float, gamma: float, n: float, p: int) -> float:
    """Bound the chance that a sample covariance is off by more than ν√(log p / n) (Lemma D.1).

    A result of 1 or more says nothing, as happens whenever p is below exp(γ).
    """
    eta, gamma = check_number(eta, "eta", closed=True), check_number(gamma, "gamma", closed=True)
    moments = eta / (check_number(n, "n") * check_number(sigma2, "sigma2") ** 2)
    return moments + gamma / log(check_count(p, "p", 2)) + 2 / p


def _noise(xi2: float) -> float:
    return check_number(xi2, "xi2", closed=True) + 1


def _require_irrepresentable(design: DesignConstants) -> None:
    if design.kappa <= 0:
        raise ValueError(f"The irrepresentable condition fails: κ is {design.kappa:.3g}.")
