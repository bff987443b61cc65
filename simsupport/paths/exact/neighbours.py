"""The Newton system along each group's own direction, for runs of neighbouring groups.

The penalty curves across a group's direction but not along it. So two near copies in use can trade
size almost for free, and in genotypes and spectra near copies lie side by side.
"""

from ...compiled import inner_kernel, lean_kernel
from .hessians import Hessian, coupling
from .lanes import Lanes, lanes, larger, root, same, zeros
from .support import Support

_RUN = 16


@inner_kernel
def factor_runs(H: Hessian, S: Support, curvatures: Lanes) -> Lanes:
    """Return each group's row of its run's Cholesky factor, with the diagonal inverted."""
    m = len(S.free)
    width = _RUN if len(H.vectors.dense) and H.excess == 1 else 1  # as `coupling` requires
    factor = lanes(zeros(len(S.groups) * (S.count < m), width))
    for i in range(len(factor)):
        g, row, first = S.groups[i], factor[i], i - i % width
        own = curvatures[g]
        for j in range(i - first):
            h, above, entry = S.groups[first + j], factor[first + j], same(0.0)
            for v in range(g, m, S.count):
                entry += S.units[v] * S.units[v - g + h]
            entry *= coupling(H, g, h)
            for q in range(j):
                entry -= row[q] * above[q]
            row[j] = entry * above[j]
            own -= row[j] * row[j]
        row[i - first] = 1 / root(larger(own, 1e-6 * curvatures[g]))
    return factor


@lean_kernel
def solve_runs(factor: Lanes, values: Lanes) -> None:
    """Turn the pull along each group into a step along it."""
    width = factor.shape[1]
    for i in range(len(factor)):
        for j in range(i % width):
            values[i] -= factor[i, j] * values[i - i % width + j]
        values[i] *= factor[i, i % width]
    for i in range(len(factor) - 1, -1, -1):
        values[i] *= factor[i, i % width]
        for j in range(i % width):
            values[i - i % width + j] -= factor[i, j] * values[i]
