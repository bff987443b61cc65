"""The coefficients of a scenario: the paper's, a user's, or new ones in each replicate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ..table import Array, check_count, check_matrix, check_number, check_vector


@dataclass(frozen=True)
class RandomSupport:
    """A new β in each replicate, on s columns chosen at random. Pass it as a scenario's ``beta``.

    Parameters
    ----------
    low, high : float, default 1
        The sizes of the coefficients are uniform between these. Only their ratio matters.
    positive : float, default 0.5
        The probability that a coefficient is positive.

    Examples
    --------
    >>> scenario = Scenario(20, 3, beta=RandomSupport(0.5, 1.5))
    >>> len(scenario.draw(50, seed=1).support)
    3
    """

    low: float = 1.0
    high: float = 1.0
    positive: float = 0.5

    def __post_init__(self) -> None:
        check_number(self.high, "high", check_number(self.low, "low"), closed=True)
        check_number(self.positive, "positive", 0, 1, closed=True)

    def __call__(self, p: int, s: int, rng: Generator) -> Array:
        """Draw p coefficients of which s are not zero."""
        beta, support = np.zeros(p), rng.choice(p, s, replace=False)
        signs = np.where(rng.random(s) < self.positive, 1.0, -1.0)
        beta[support] = signs * rng.uniform(self.low, self.high, s)
        return beta


def check_sparsity(p: int, s: int | None, k: int) -> int:
    """Return the number of non-zero coefficients to share among k indices, by default √p."""
    s = round(p**0.5) if s is None else check_count(s, "s", 0)
    if s > p or 0 < s < k:
        raise ValueError(f"s must be between the number of indices, {k}, and p = {p}, not {s}.")
    return s


def papers_coefficients(p: int, s: int) -> Array:
    """Return s equal coefficients in front, the first of them negative."""
    beta = np.zeros(p)
    beta[:s] = 1.0
    beta[: min(s, 1)] = -1.0
    return beta


def share_out(beta: Any, k: int) -> Any:
    """Deal the non-zero entries of a vector to k indices in consecutive runs."""
    if k == 1 or np.ndim(beta) != 1:
        return beta
    weights, support = np.zeros((len(beta), k)), np.flatnonzero(beta)
    weights[support, np.arange(len(support)) * k // max(len(support), 1)] = np.take(beta, support)
    return weights


def check_coefficients(beta: Any, p: int, s: int | None, k: int) -> Array:
    """Return a copy of unscaled coefficients, of shape (p, k)."""
    weights = (
        check_vector(beta, "beta")[:, None]
        if k == 1
        else check_matrix(beta, "beta", sparse=False)[0]
    )
    if weights.shape != (p, k):
        raise ValueError(
            f"beta must have shape {(p,) if k == 1 else (p, k)}, not {np.shape(beta)}."
        )
    if weights.any() and not weights.any(axis=0).all():
        raise ValueError("beta has a column of zeros: every index needs a coefficient.")
    if s is not None and s != (found := np.count_nonzero(weights.any(axis=1))):
        raise ValueError(f"s is {s} but beta has {found} non-zero coefficients.")
    return weights.copy()
