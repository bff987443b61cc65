"""How strong a variable's evidence is, how strong it has to be, and whether there is any signal.

Evidence is on the scale of a standard normal score. It is measured after selection, so it is
compared with a cut that allows for the search and never turned into a p-value.
"""

import numpy as np
from scipy.special import betaln, ndtri

from ...table import Array
from .subsets import Refit, log_choose
from .sweeps import EXACT
from .tails import tail_discount

_LOWEST_CUT = 2.0
_BROAD_SCALE = 4.0


def normal_score(rss_ratio: Array, df: int) -> Array:
    """Return the normal score of the t test that compares two residual sums of squares."""
    return np.sqrt(max(df - 0.5, 0) * np.log(np.maximum(rss_ratio, 1)))


def member_evidence(response: Array, refit: Refit) -> Array:
    """Return each member's evidence given the others.

    The t test is discounted where it overstates: for tails that are far from normal, and for a
    jackknife variance that exceeds the usual one by more than chance, as in heavy-tailed designs.
    """
    residual, own = refit.residual(response), refit.own_parts()
    floor = EXACT * len(response) * response.var()
    effects = own @ response
    scores = normal_score(1 + effects**2 / max(residual @ residual, floor), refit.df)
    tails = [
        tail_discount(part, residual + effect * part) if score > _LOWEST_CUT else 1.0
        for part, effect, score in zip(own, effects, scores, strict=True)
    ]
    return scores * np.sqrt(tails * spread_discount(own, response, refit))


def spread_discount(directions: Array, response: Array, refit: Refit) -> Array:
    """Return the usual variance along unit rows over the jackknife's, at most 1, less chance."""
    misses = (response - refit.held_out(response)) ** 2 + EXACT * response.var()
    inflation = directions**2 @ misses / misses.mean() / (1 + 5 / np.sqrt(len(response)))
    return 1 / np.maximum(inflation, 1)


def noise_cut(count: float, p: int) -> float:
    """Return the evidence, at least 2, that ``count`` of p noise columns are expected to pass."""
    return max(float(-ndtri(count / (2 * p))), _LOWEST_CUT)


def adaptive_cut(found: Array, n_free: int) -> float:
    """Return the evidence at which one more variable is as likely real as not.

    The prior odds are the variables found against those left. A real variable's evidence follows
    a slab fitted to ``found``: a normal law with their mean and spread, mixed with a broad
    Cauchy law that takes over when few are found.
    """
    k = len(found)
    left = max(n_free - k, 1)
    z = np.linspace(noise_cut(0.5, left), noise_cut(0.001, left), 200)
    slab = _BROAD_SCALE / (np.pi * (_BROAD_SCALE**2 + z**2))
    if k > 1:
        mean, scale = found.mean(), np.sqrt(max(found.var(ddof=1), 1) * (1 + 1 / k))
        fitted = (_normal((z - mean) / scale) + _normal((z + mean) / scale)) / (2 * scale)
        slab += (1 - 1 / k**2) * (fitted - slab)
    log_odds = np.log(max(k, 1) / left * slab / _normal(z))
    return float(np.interp(0, np.maximum.accumulate(log_odds), z))


def log_p_value(deviance: float, k: int, df: int, n_free: int) -> float:
    """Bound the chance that noise gives some support, of any size, as good as this one of size k.

    This is a union bound over the F tests of all supports, in which size k has the share
    1 / (k (k + 1)). ``df`` is the residual degrees of freedom with no support.
    """
    a, b = (df - k) / 2, k / 2
    log_x = -deviance / (df - k / 2)
    # The incomplete beta function underflows, so its series is bounded by a geometric one.
    ratio = np.exp(log_x) * max((a + b) / (a + 1), 1)
    if k == 0 or ratio >= 1:
        return 0.0
    tail = a * log_x + b * np.log(-np.expm1(log_x)) - np.log(a * (1 - ratio)) - betaln(a, b)
    return min(float(tail + log_choose(n_free, k) + np.log(k * (k + 1))), 0.0)


def _normal(x: Array) -> Array:
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
