"""When to store a matrix as sparse, and passes over its stored entries."""

import numpy as np
import scipy.sparse as sp

from ..compiled import strict_kernel
from .dense import SMALL, spans
from .types import Array, Matrix

_THIN = 0.1  # the share of cells that are not zero, up to which sparse products are the faster
_FREE = 2**21  # entries, up to which a copy is made whatever share of X's memory it takes


def sparse_if_thin(X: Matrix) -> Matrix:
    """Return a dense X that is mostly zeros, as ``get_dummies`` makes it, as a CSC array.

    An entry takes twelve bytes and the solvers copy it, so a large X must be thinner still.
    """
    if sp.issparse(X) or X.size <= SMALL:
        return X
    lines = X.T if X.flags.f_contiguous else X
    allowed, places = min(_THIN * X.size, max(_FREE, X.nbytes / 128)), []
    for span in spans(*lines.shape):
        places.append(np.flatnonzero(lines[span] != 0) + span.start * lines.shape[1])
        if (allowed := allowed - len(places[-1])) < 0:
            return X
    at = np.divmod(np.concatenate(places), lines.shape[1])
    thin = sp.coo_array((lines[at].astype(float), at), shape=lines.shape)
    return (thin if lines is X else thin.T).tocsc()


@strict_kernel
def sparse_moment_sums(
    data: Array, rows: Array, starts: Array, weights: Array, origin: Array
) -> tuple[Array, Array]:
    """Return the weighted sums of each CSC column less its origin, and of the square of that."""
    first, second = np.zeros(len(origin)), np.zeros(len(origin))
    n_weighted = np.count_nonzero(weights)
    for j in range(len(origin)):
        unstored, seen = 1.0, 0
        for k in range(starts[j], starts[j + 1]):
            weight, gap = weights[rows[k]], data[k] - origin[j]
            first[j] += weight * gap
            second[j] += weight * gap * gap
            unstored -= weight
            seen += weight > 0
        if seen < n_weighted:
            first[j] -= unstored * origin[j]
            second[j] += unstored * origin[j] ** 2
    return first, second


@strict_kernel
def add_products(
    out: Array,
    weights: Array,
    data: Array,
    columns: Array,
    starts: Array,
    inverse: Array,
    places: Array,
) -> None:
    """Add each CSR row's weighted products to ``out``, at the ``places`` of its columns, if any."""
    values, targets = np.empty(out.shape[1]), np.empty(out.shape[1], np.uintp)
    for row in np.flatnonzero(weights):
        count = 0
        for k in range(starts[row], starts[row + 1]):
            place = places[1, columns[k]]
            if place >= 0:
                values[count], targets[count] = data[k] * inverse[columns[k]], place
                count += 1
        for k in range(starts[row], starts[row + 1] if count else 0):
            place = places[0, columns[k]]
            if place >= 0:
                value = weights[row] * data[k] * inverse[columns[k]]
                for m in range(count):
                    out[place, targets[m]] += value * values[m]
