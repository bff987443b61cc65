"""Fit a sparse single index: detect a signal, then refine the response and the support in turn."""

from typing import NamedTuple

import numpy as np

from ...table import Array
from ..transforms import NormalScores, tie_groups
from .evidence import (
    adaptive_cut,
    log_p_value,
    member_evidence,
    noise_cut,
    normal_score,
    spread_discount,
)
from .splines import fit_spline, natural_basis, smooth
from .subsets import Refit, SubsetSearch
from .sweeps import EXACT
from .tails import tail_discount

_SHARES = (0.8, 0.1, 0.1)  # of the level, for the monotone, the S-shaped and the U-shaped start
_GENEROUS = 0.1  # noise columns expected to pass the highest cut between rounds
_MAX_ROUNDS = 10
_NEWTON_STEPS = 10
_NO_DOUBT = 1e-10


class Detection(NamedTuple):
    """A first support, the function of y that showed it, and a p-value for no signal at all."""

    support: Array
    response: Array
    p_value: float


class IndexFit(NamedTuple):
    """The final support, and the two responses from which it was chosen."""

    refit: Refit
    transformed: Array  # the estimate of E[index | y]
    working: Array
    p_value: float


def fit_index(search: SubsetSearch, y: Array, alpha: float) -> IndexFit:
    """Choose the support; it is empty unless a signal is detected at level ``alpha``."""
    scores = NormalScores()(y)
    support, transformed, p_value = detect(search, scores, alpha)
    if p_value > alpha:
        return IndexFit(search.empty, scores, scores, p_value)
    seen: set[bytes] = set()
    while support.tobytes() not in seen and len(seen) < _MAX_ROUNDS:
        seen.add(support.tobytes())
        refit = search.refit(support)
        transformed = inverse_regression(refit.held_out(transformed), scores)
        working = working_response(refit, transformed)
        support = choose(search, working, support)
    support = prune(search, working, support, ceiling=np.inf)
    return IndexFit(search.refit(support), transformed, working, p_value)


def detect(search: SubsetSearch, scores: Array, alpha: float) -> Detection:
    """Test fixed functions of the normal scores in turn, up to one that leaves no doubt."""
    best = Detection(search.empty.support, scores, 1.0)
    for response, share in zip(_starts(scores), _SHARES, strict=False):
        support, p_value = best_supported(search, response)
        if p_value / share < best.p_value:
            best = Detection(support, response, p_value / share)
        if best.p_value <= min(alpha, _NO_DOUBT):
            break
    return best


def best_supported(
    search: SubsetSearch, response: Array, any_spread: bool = False
) -> tuple[Array, float]:
    """Return a support for a response fixed in advance, and a p-value allowing for the search.

    The hypothesis is independence or, with ``any_spread``, only that there is no correlation.
    """
    best, least = search.empty.support, 0.0
    rest = search.empty.residual(response)
    if search.max_size == 0 or rest @ rest <= EXACT * (response @ response):
        return best, 1.0
    chain = search.chain(response, best)
    df, n_free = search.empty.df, search.n_free
    bounds = [log_p_value(deviance, k, df, n_free) for k, deviance in enumerate(chain.deviance)]
    for k in sorted({chain.preferred, int(np.argmin(bounds)), min(1, len(bounds) - 1)}):
        if bounds[k] < least:
            refit = search.refit(chain.supports[k])
            fitted = rest - refit.residual(response)
            deviance = chain.deviance[k] * tail_discount(fitted, rest)
            if any_spread:
                deviance *= spread_discount(fitted / np.linalg.norm(fitted), response, refit)
            bound = log_p_value(deviance, k, df, n_free)
            if bound < least:
                best, least = chain.supports[k], bound
    return best, float(np.exp(least))


def inverse_regression(index: Array, scores: Array) -> Array:
    """Estimate E[index | y] at each row from the other rows; tied rows share their mean."""
    group = tie_groups(scores)[0]
    if group.max() < 2:
        return scores
    fit = smooth(scores, index, n_knots=(3, 5, 7))
    values = scores if len(fit.spline.knots) == 2 else fit.held_out
    values = (np.bincount(group, values) / np.bincount(group))[group]
    return (values - values.mean()) / values.std()


def working_response(refit: Refit, response: Array) -> Array:
    """Fit response = h(index) by Gauss-Newton, and linearise it around the fit.

    Least squares on the result is a Fisher scoring step, in which rows count by the slope of h.
    """
    index = refit.Z @ refit.coef(response)
    index /= index.std()
    spline = smooth(index, response, n_knots=(4, 6)).spline
    if len(spline.knots) == 2:
        return response
    residual = response - spline(index)
    for _ in range(_NEWTON_STEPS):
        tangents = np.linalg.qr(natural_basis(index, spline.knots))[0]
        across = refit.Q - np.outer(index, index @ refit.Q) / (index @ index)
        jacobian = spline.slope(index)[:, None] * across
        jacobian -= tangents @ (tangents.T @ jacobian)
        normal = jacobian.T @ jacobian + 1e-6 * np.eye(across.shape[1])
        influence = np.linalg.inv(normal) @ jacobian.T
        step = across @ (influence @ residual)
        before = residual @ residual
        for moved in (index + step, index + step / 3, index + step / 10):
            trial = fit_spline(moved, response, spline.knots).spline
            left = response - trial(moved)
            if left @ left < before:
                index, spline, residual = moved, trial, left
                break
        if before - residual @ residual <= 0.5 * before / len(index):
            break
    slope = spline.slope(index)
    score = slope * residual / np.mean(slope**2)
    # When a few steep rows carry the fit, its coefficients vary more than the scores suggest.
    spare = np.maximum(1 - np.einsum("ij,ji->i", jacobian, influence), 0.01)
    sandwich = np.einsum("ji,ji->i", influence, influence) @ (residual**2 / spare)
    nominal = (len(influence) - 1) * (score @ score) / refit.df
    return index + score * (np.sqrt(sandwich / nominal) if sandwich > nominal > 0 else 1.0)


def choose(search: SubsetSearch, response: Array, start: Array) -> Array:
    """Return the support on which to learn the response again.

    It errs on the generous side, since a missing variable blurs the link and so hides itself.
    """
    ceiling = noise_cut(_GENEROUS, search.n_free)
    chain = search.chain(response, start)
    steps = np.sqrt(np.maximum(np.diff(chain.deviance, append=0), 0))
    for k in range(max(chain.preferred, 1), len(steps)):
        found = member_evidence(response, search.refit(chain.supports[k]))[-k:]
        if steps[k] <= min(adaptive_cut(found, search.n_free), ceiling):
            return prune(search, response, chain.supports[k], ceiling)
    return start


def prune(search: SubsetSearch, response: Array, support: Array, ceiling: float) -> Array:
    """Drop the weakest variable until it passes the cut that the others set, or stands alone."""
    while len(support) > 1:
        found = member_evidence(response, search.refit(support))[-len(support) :]
        weakest = np.argmin(found)
        if found[weakest] >= min(adaptive_cut(np.delete(found, weakest), search.n_free), ceiling):
            break
        support = np.delete(support, weakest)
    return support


def all_evidence(search: SubsetSearch, fit: IndexFit) -> Array:
    """Return every column's evidence: what dropping a member loses or adding another gains."""
    residual = fit.refit.residual(fit.working)
    floor = EXACT * (fit.working @ fit.working)
    rss = max(residual @ residual, floor)
    left = np.maximum(rss - search.gains(fit.working, fit.refit), floor)
    evidence = normal_score(rss / left, fit.refit.df - 1)
    evidence[fit.refit.members] = member_evidence(fit.working, fit.refit)
    return evidence


def _starts(scores: Array) -> list[Array]:
    """Return the scores, then their cubic and quadratic parts, as far as y has values for them."""
    levels = len(np.unique(scores))
    if levels < 3:
        return [scores]
    Q = np.linalg.qr(np.vander(scores, 4, increasing=True))[0]
    return [scores, Q[:, 3], Q[:, 2]] if levels > 3 else [scores, Q[:, 2]]
