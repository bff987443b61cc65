"""Slices of the outcome, and the pseudo-response that turns sliced inverse regression into a LASSO.

With slice proportions f_h and slice means m_h of the centred predictors, the kernel of sliced
inverse regression is M = sum_h f_h m_h m_h'. Only its factor G = [sqrt(f_h) m_h] is ever formed.
"""

import numpy as np

from ...precision.whitening import Whitener
from ...table import Array, require_memory
from ...table.columns import Columns
from ..base import orientation
from ..transforms import tie_groups


def slice_membership(y: Array, n_slices: int, weights: Array | None = None) -> Array:
    """Return each row's share in each slice, of shape (n, H); no slice is empty.

    If y takes at most ``n_slices`` values, each is a slice. Otherwise a value goes to the one of
    ``n_slices`` equal quantile ranges that holds its mean rank, or half to each side if that is
    on a boundary. So ties stay together, and neither the order of the rows nor the sign of y
    matters. There are at most n / 2 ranges, or two. ``weights`` must have mean one.
    """
    n = len(y)
    n_slices = min(n_slices, max(n // 2, 2))
    require_memory(24 * n * n_slices, f"Cutting {n:,} rows into {n_slices:,} slices")
    group, twice_middle = tie_groups(y, weights)
    if len(twice_middle) <= n_slices:
        lower = upper = group
    else:
        position = n_slices * twice_middle[group] / (2 * n)
        lower, upper = (
            (position + tie).astype(int).clip(max=n_slices - 1) for tie in (-1e-11, 1e-11)
        )
    share = np.zeros((n, n_slices))
    share[np.arange(n), lower] = 0.5
    share[np.arange(n), upper] += 0.5
    return share[:, np.average(share, axis=0, weights=weights) > 0]


def slice_basis(y: Array, n_slices: int, weights: Array | None = None) -> Array:
    """Return the centred (n, H) matrix B for which G = X' B / n."""
    share = slice_membership(y, n_slices, weights)
    proportions = np.average(share, axis=0, weights=weights)
    return (share - proportions) / np.sqrt(proportions)


def slice_scores(
    columns: Columns, y: Array, whitener: Whitener | None = None, n_slices: int = 10
) -> Array:
    """Return the pseudo-response of sparse SIR, or of Lasso-SIR if there is no whitener W.

    With v the top eigenvector of W M W and b = W v, row i scores m_h(i)' b. The scores have mean 0
    and variance 1, and rise with y.
    """
    weights = columns.weights * columns.n if np.ptp(columns.weights) else None
    basis = slice_basis(y, n_slices, weights)
    factor = columns.correlate(basis)
    if whitener is not None:
        factor = whitener.matrix @ factor[whitener.columns]
    scores = basis @ np.linalg.eigh(factor.T @ factor)[1][:, -1]
    return scores * (orientation(scores, y, weights) / np.sqrt(columns.weights @ scores**2))
