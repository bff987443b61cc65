"""Full sets of ready-made indicators: columns of 0 and 1 with exactly one 1 in every row."""

from itertools import takewhile

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from .dense import spans, take_columns
from .factors import MAX_LEVELS
from .types import Array, Matrix, Names

MAX_INDICATORS = 2000  # columns of 0 and 1 that are searched; the time grows as their square
_TYPICAL = 3  # rows whose ones are tried as the start of a set; a rare level is a poor start
_BY_CHANCE = np.log(1e-3)  # a set that unrelated columns could form more often is not one


def indicator_sets(X: Matrix, binary: Array, shares: Array, names: Names) -> list[Array]:
    """Return disjoint full sets among the columns ``binary``, whose shares of ones are given.

    The data decide wherever they can, so the order of the columns does not matter. Where several
    columns could join a set, it takes the one most like its first in name, and then in position.
    """
    n, m = X.shape[0], len(binary)
    if not 2 <= m <= MAX_INDICATORS or shares.sum() < 1 - 1e-9:
        return []
    bits, typical = np.zeros((m, -(-n // 64) * 8), np.uint8), np.zeros(n)
    for part in spans(m, n):
        ones = take_columns(X, binary[part])
        ones = (ones.toarray() if sp.issparse(ones) else ones) != 0
        bits[part, : -(-n // 8)], typical = (
            np.packbits(ones.T, axis=1),
            typical + ones @ shares[part],
        )
    if not typical.all():
        return []
    words, labels = bits.view(np.uint64), [str(names[j]) if names else "" for j in binary]
    counts, left, sets = np.rint(n * shares), np.ones(m, bool), []
    for row in np.argsort(-typical, kind="stable")[:_TYPICAL]:
        starts = np.flatnonzero(bits[:, row // 8] >> (7 - row % 8) & 1)
        for start in starts[np.argsort(-shares[starts], kind="stable")]:
            members = _complete(words, start, left, n, labels) if left[start] else []
            if members and _log_chance(counts[members], n, m) < _BY_CHANCE:
                left[members] = False
                members.sort(key=lambda k: (-counts[k], bits[k].tobytes()))
                sets.append(binary[members])
        if not sets:
            break
    return sets


def _complete(words: Array, start: int, left: Array, n: int, labels: list[str]) -> list[int]:
    """Add columns that share no row with those so far, until all n rows are covered or none can."""
    members, covered = [int(start)], words[start]
    others = np.flatnonzero(left & (words[:, 0] & covered[0] == 0))
    while len(others) and len(members) < MAX_LEVELS:
        others = others[~(words[others] & covered).any(axis=1)]
        reach = np.bitwise_or.accumulate(np.vstack([covered, words[others]]))
        if np.bitwise_count(reach[-1]).sum() < n:
            break
        shared = np.bitwise_or.reduce(reach[:-1] & words[others])
        needed = others[(words[others] & ~shared).any(axis=1)]  # the only cover of some row
        choices = needed if len(needed) else others
        alike = [(-_common_start(labels[start], labels[k]), abs(k - start)) for k in choices]
        members.append(int(choices[alike.index(min(alike))]))
        covered = covered | words[members[-1]]
        if np.bitwise_count(covered).sum() == n:
            return members
    return []


def _common_start(a: str, b: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, a, b))))


def _log_chance(counts: Array, n: int, m: int) -> float:
    """Bound the chance that some of m unrelated columns, with these counts, form a full set."""

    def log_choose(total: float, k: Array | int) -> Array:
        return gammaln(total + 1) - gammaln(k + 1) - gammaln(total - k + 1)

    full = gammaln(n + 1) - gammaln(counts + 1).sum()
    return float(full - log_choose(n, counts).sum() + log_choose(m, len(counts)))
