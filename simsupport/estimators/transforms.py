"""Outcome transforms: a function of y follows a single index model with the same β0.

A transform is called as ``transform(y, X=None)`` and returns one number per row.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy.special import ndtri

from ..table import Array, Matrix, check_matrix, check_vector, check_weights
from ..table.dense import is_compact

Transform: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class CenteredECDF:
    """The empirical distribution function of y, centred: (rank - 1/2) / n - 1/2.

    This is the transform of Corollary 2.15, taken at the middle of each step so that it sums to
    zero and changes sign with y. Tied values share their mean rank.

    Examples
    --------
    >>> CenteredECDF()([10, 30, 30, 1e9])
    array([-0.375,  0.   ,  0.   ,  0.375])
    """

    population: ClassVar[str] = "ecdf"  # its limit, as population_constants names it

    def __call__(self, y: Any, X: Any = None, weights: Any = None) -> Array:
        """Return the transformed outcome; ``weights`` count as repeats, and X is not used."""
        y = check_vector(y, "y")
        group, twice_middle = tie_groups(y, check_weights(weights, len(y)))
        return (twice_middle[group] - len(group)) / (2 * len(group))


@dataclass(frozen=True)
class NormalScores:
    """The standard normal quantiles at (rank - 1/2) / n, centred.

    Under a Gaussian design with a monotone link and little noise, this undoes the link. Tied
    values share their mean rank.

    Examples
    --------
    >>> NormalScores()([10, 30, 1e9]).round(3)
    array([-0.967,  0.   ,  0.967])
    """

    population: ClassVar[str] = "normal_scores"

    def __call__(self, y: Any, X: Any = None, weights: Any = None) -> Array:
        """Return the transformed outcome; ``weights`` count as repeats, and X is not used."""
        scores = ndtri(np.clip(CenteredECDF()(y, weights=weights) + 0.5, 1e-15, 1 - 1e-15))
        return scores - np.average(scores, weights=weights) if len(scores) else scores


def apply_transform(
    transform: Transform | None, X: Matrix | None, y: Array, weights: Array | None = None
) -> Array:
    """Return a checked y transformed, or y itself if ``transform`` is None.

    X is passed only to a callable with a parameter named ``X``, so a plain function of y such as
    ``np.log`` serves too.
    """
    if transform is None:
        return y
    if isinstance(transform, CenteredECDF | NormalScores):
        return transform(y, weights=weights)
    if isinstance(transform, type) or not callable(transform):
        raise ValueError(
            "An outcome transform must be a function of y or an object such as NormalScores(), "
            f"not {transform!r}."
        )
    if takes_predictors(transform):  # in float64, since a user's arithmetic on int8 would overflow
        values = transform(y.copy(), X=check_matrix(X)[0] if X is not None and is_compact(X) else X)
    else:
        values = transform(y.copy())
    return check_vector(values, "The transformed y", len(y))


def takes_predictors(transform: Transform | None) -> bool:
    """Tell whether a transform reads X as well as y."""
    if transform is None or isinstance(transform, CenteredECDF | NormalScores):
        return False
    try:
        return "X" in inspect.signature(transform).parameters
    except ValueError:  # compiled functions need not have a signature
        return False


def tie_groups(y: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Group equal values, in increasing order.

    Returns each row's group, and for each group 2 * (mean rank - 1/2), which is a whole number
    unless the rows count with ``weights`` of mean one.
    """
    _, group, counts = np.unique(y, return_inverse=True, return_counts=True)
    counts = counts if weights is None else np.bincount(group, weights)
    return group, 2 * np.cumsum(counts) - counts
