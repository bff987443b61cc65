"""How much the normal theory overstates a correlation between two far-from-normal variables.

When rows are shuffled, a correlation ρ has probability about exp(-n I), where I is the least
mutual information of any joint law with the two observed margins and that correlation. Normal
margins give I = -log(1 - ρ²) / 2, the t test's rate; two binary margins give the G test's. A rare
allele and a rare outcome can give far less.
"""

import numpy as np

from ...compiled import strict_kernel
from ...table import Array

_BIN_WIDTH = 0.3337  # in standard deviations; not a round number, to keep lattices off the edges


@strict_kernel
def tail_discount(x: Array, y: Array) -> float:
    """Return I over its value for normal margins, at most 1, for two centred vectors."""
    x, y = x / x.std(), y / y.std()
    correlation = np.mean(x * y)
    x_binned, xs, x_shares = _bin(x if correlation > 0 else -x)
    y_binned, ys, y_shares = _bin(y)
    target = min(abs(correlation), np.mean(x_binned * y_binned), 1 - 1e-12)
    if target <= 1e-6:
        return 1.0
    normal = -np.log1p(-(target**2)) / 2
    # The best law is proportional to exp(t x y) f(x) g(y); false position finds t.
    low, below, high, above = 0.0, -target, np.inf, 0.0
    t, information = min(target / (1 - target**2), 10.0), 0.0
    for _ in range(25):
        reached, offset = _tilt(t, xs, x_shares, ys, y_shares)
        information = max(information, t * target + offset)
        if information >= normal or abs(reached - target) < 1e-3 * target * (1 - target):
            break
        if reached < target:
            low, below = t, reached - target
        else:
            high, above = t, reached - target
        if high < np.inf:
            t = low + (high - low) * min(max(below / (below - above), 0.2), 0.8)
        elif t < 100:
            t *= 1 + min(3 * (1 - reached / target) / (1 - target), 1.0) if reached > 0 else 2.0
        else:
            break
    return min(information / normal, 1.0)


@strict_kernel
def _bin(values: Array) -> tuple[Array, Array, Array]:
    """Replace values by their bin's mean, at unit variance; also return the means and shares."""
    bins = np.rint(values / _BIN_WIDTH).astype(np.int64)
    bins -= bins.min()
    counts, means = np.zeros(bins.max() + 1), np.zeros(bins.max() + 1)
    for i in range(len(values)):
        counts[bins[i]] += 1
        means[bins[i]] += values[i]
    means /= np.maximum(counts, 1)
    shares = counts / len(values)
    means /= np.sqrt(np.sum(shares * means**2))
    return means[bins], means[counts > 0], shares[counts > 0]


@strict_kernel
def _tilt(t: float, xs: Array, x_shares: Array, ys: Array, y_shares: Array) -> tuple[float, float]:
    """Scale exp(t x y) to the two margins; return its correlation, and E log f + E log g.

    Wherever the scaling stops, t ρ + E log f + E log g is a lower bound on I.
    """
    joint = t * np.outer(xs, ys)
    offset = 0.0
    for i in range(len(xs)):
        peak = joint[i].max()
        joint[i] -= peak
        offset -= x_shares[i] * peak
    for j in range(len(ys)):
        peak = joint[:, j].max()
        joint[:, j] -= peak
        offset -= y_shares[j] * peak
    joint = np.exp(joint) * np.outer(x_shares, y_shares)
    for _ in range(200):
        rows = x_shares / joint.sum(axis=1)
        joint *= rows.reshape(-1, 1)
        columns = y_shares / joint.sum(axis=0)
        joint *= columns
        offset += np.sum(x_shares * np.log(rows)) + np.sum(y_shares * np.log(columns))
        if np.abs(columns - 1).max() < 1e-4:
            break
    return np.sum(joint * np.outer(xs, ys)), offset
