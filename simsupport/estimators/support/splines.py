"""Natural cubic splines of one variable, with the number of knots chosen by leave-one-out error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ...table import Array

_BEND_KNOTS = 5  # for an effect with one turn
_ROWS_PER_KNOT = 10  # with fewer, a spline follows the noise


class Spline(NamedTuple):
    """A cubic spline that is linear beyond its outer knots."""

    knots: Array
    coef: Array

    def __call__(self, x: Array) -> Array:
        """Return the values at x."""
        return natural_basis(x, self.knots) @ self.coef

    def slope(self, x: Array) -> Array:
        """Return the derivative at x."""
        return self.coef[1] + 3 * _bends(x, self.knots, power=2) @ self.coef[2:]


class Smooth(NamedTuple):
    """A fitted spline, each row's prediction from the other rows, and their mean squared error."""

    spline: Spline
    held_out: Array
    error: float


def smooth(
    x: Array, responses: Sequence[Array], n_knots: Sequence[int], even: bool = False
) -> list[Smooth]:
    """Regress each response on x, which is of about unit scale, by a line or the best spline.

    Knots lie at quantiles of x. With ``even``, knots spread evenly over its range are tried too.
    """
    ordered = np.sort(x)
    fits = [_fit_each(x, responses, ordered[[0, -1]])]
    for count in (count for count in n_knots if len(x) >= _ROWS_PER_KNOT * count):
        places = np.linspace(0.02, 0.98, count) * (len(x) - 1)
        choices = [np.interp(places, np.arange(len(x)), ordered)]
        if even:
            choices.append(np.linspace(ordered[0], ordered[-1], count))
        for knots in choices:
            if len(knots := knots[np.diff(knots, prepend=-np.inf) > 1e-6]) > 2:
                fits.append(_fit_each(x, responses, knots))
    return [_first_of_the_best(each) for each in zip(*fits, strict=True)]


def _first_of_the_best(fits: Sequence[Smooth]) -> Smooth:
    least = min(fit.error for fit in fits)
    return next(fit for fit in fits if fit.error <= least * (1 + 1e-9) + 1e-20)


def fit_spline(x: Array, values: Array, knots: Array) -> Smooth:
    """Regress values on x by a natural spline with these knots; two knots give a line."""
    return _fit_each(x, [values], knots)[0]


def _fit_each(x: Array, responses: Sequence[Array], knots: Array) -> list[Smooth]:
    U, singular, Vt = np.linalg.svd(natural_basis(x, knots), full_matrices=False)
    rank, values = np.count_nonzero(singular > 1e-9 * singular[0]), np.array(responses)
    U, weights = U[:, :rank], values @ U[:, :rank]
    spare = 1 - np.einsum("ij,ij->i", U, U)
    misses = (values - weights @ U.T) / np.maximum(spare, 1e-9)
    if (alone := spare <= 1e-9).any():  # a row that fixes a coefficient cannot be predicted
        misses[:, alone] = values[:, alone] - values.mean(axis=1, keepdims=True)
    splines = [Spline(knots, coef) for coef in weights / singular[:rank] @ Vt[:rank]]
    return list(map(Smooth, splines, values - misses, np.mean(misses**2, axis=1)))


def spread_knots(x: Array, count: int) -> Array:
    """Return up to ``count`` knots over the whole range of x, evenly spaced in normal scores.

    They reach into the tails, where a skewed variable has few rows and much of its variance.
    """
    n = len(x)
    places = n * ndtr(np.linspace(1, -1, max(min(count, n // _ROWS_PER_KNOT), 2)) * ndtri(0.5 / n))
    knots = np.interp(places - 0.5, np.arange(n), np.sort(x))
    apart = np.diff(knots) > 1e-3 * x.std()
    return np.bincount(run := np.r_[0, np.cumsum(apart)], knots) / np.bincount(run)


def bend_knots(x: Array) -> Array:
    """Return the knots of a bend in the effect of a variable."""
    return spread_knots(x, _BEND_KNOTS)


def new_directions(basis: Array, known: Array) -> Array:
    """Return what ``basis`` adds to the span of ``known``, as uncorrelated standardised columns."""
    if not basis.shape[1]:
        return basis
    basis = basis - basis.mean(axis=0)
    basis /= np.maximum(np.linalg.norm(basis, axis=0), 1e-100)
    if known.shape[1]:
        basis -= known @ np.linalg.solve(known.T @ known, known.T @ basis)
    values, vectors = np.linalg.eigh(basis.T @ basis)
    new = values > 1e-11
    return basis @ (vectors[:, new] * np.sqrt(len(basis) / values[new]))


def bends(x: Array, knots: Array) -> Array:
    """Return what a natural spline in the centred variable x adds to a line."""
    return new_directions(_bends(x, knots, power=3), x[:, None])


def natural_basis(x: Array, knots: Array) -> Array:
    """Return the truncated-power basis: 1, x, and a column for each interior knot."""
    return np.column_stack([np.ones_like(x), x, _bends(x, knots, power=3)])


def _bends(x: Array, knots: Array, power: int) -> Array:
    if len(knots) < 3:
        return np.empty((len(x), 0))
    past = np.maximum(x - knots[:, None], 0)
    past = past * past if power == 2 else past * past * past
    divided = (past[:-1] - past[-1]) / (knots[-1] - knots[:-1, None])
    return (divided[:-1] - divided[-1]).T
