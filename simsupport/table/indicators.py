"""Full sets of ready-made indicators: columns of 0 and 1 with exactly one 1 in every row."""

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from ..compiled import kernel, lean_kernel
from .dense import product, spans, take_columns
from .factors import MAX_LEVELS
from .types import Array, Matrix, Names

MAX_INDICATORS = 2000  # columns of 0 and 1 that are searched; the time grows as their square
_TYPICAL = 3  # rows whose ones are tried as the start of a set; a rare level is a poor start
_RUN = 32  # words of 64 rows that are compared without a branch, and so several at a time
_BY_CHANCE = np.log(1e-3)  # a set that unrelated columns could form more often is not one


def indicator_sets(X: Matrix, binary: Array, shares: Array, names: Names) -> list[Array]:
    """Return disjoint full sets among the columns ``binary``, whose shares of ones are given.

    The data decide wherever they can, so the order of the columns does not matter. Where several
    columns could join a set, it takes the one most like its first in name, and then in position.
    """
    n, m = X.shape[0], len(binary)
    if not 2 <= m <= MAX_INDICATORS or shares.sum() < 1 - 1e-9:
        return []
    weights = np.zeros(X.shape[1])
    weights[binary] = shares
    typical = product(X, weights)
    if not typical.all():
        return []
    bits = _packed(X, binary)
    words, every = bits.view(np.uint64), np.bitwise_or.reduce(bits).view(np.uint64)
    letters = np.array([str(names[j]) for j in binary] if names else [""] * m)[:, None].view(
        np.uint32
    )
    counts, left, sets = np.rint(n * shares), np.ones(m, bool), []
    found, room = (
        np.empty(MAX_LEVELS, np.intp),
        (np.empty(m, np.intp), np.empty((3, len(every)), np.uint64)),
    )
    for row in np.argsort(-typical, kind="stable")[:_TYPICAL]:
        starts = np.flatnonzero(bits[:, row // 8] >> (7 - row % 8) & 1)
        for start in starts[np.argsort(-shares[starts], kind="stable")]:
            members = found[: _complete(words, every, start, left, letters, found, room)].tolist()
            if members and _log_chance(counts[members], n, m) < _BY_CHANCE:
                left[members] = False
                members.sort(key=lambda k: (-counts[k], bits[k].tobytes()))
                sets.append(binary[members])
        if not sets:
            break
    return sets


def _packed(X: Matrix, binary: Array) -> Array:
    """Return a row of bytes for each column, with a bit for each of its cells and whole words."""
    n = X.shape[0]
    bits = np.zeros((len(binary), -(-n // 64) * 8), np.uint8)
    if sp.issparse(X):
        _set_bits(bits, X.data, X.indices, X.indptr, binary)
        return bits
    for part in spans(len(binary), n):
        ones = np.ascontiguousarray((take_columns(X, binary[part]) != 0).T)
        bits[part, : -(-n // 8)] = np.packbits(ones, axis=1)
    return bits


@kernel
def _set_bits(bits: Array, data: Array, rows: Array, starts: Array, columns: Array) -> None:
    for k, j in enumerate(columns):
        for at in range(starts[j], starts[j + 1]):
            bits[k, rows[at] >> 3] |= (data[at] != 0) << (7 - (rows[at] & 7))


@kernel
def _complete(
    words: Array, every: Array, start: int, left: Array, letters: Array, members: Array,
    room: tuple[Array, Array],
) -> int:  # fmt: skip
    """Add columns that share no row with those so far, until they cover ``every`` row.

    Return how many ``members`` that took, or 0 if it came to a row that none could cover.
    """
    others, covered, once, twice = room[0], room[1][0], room[1][1], room[1][2]
    count, new, width = 0, start, len(every)
    for j in range(len(left)):
        others[count] = j
        count += left[j]
    for w in range(width):
        covered[w] = 0
    for size in range(len(members) if left[start] else 0):
        members[size] = new
        for w in range(width):
            covered[w] |= words[new, w]
            once[w], twice[w] = covered[w], 0
        before, count = count, 0
        for j in others[:before]:
            if not _meet(words[j], covered):
                others[count] = j
                count += 1
                _count_covers(words[j], once, twice)
        for w in range(width):
            if once[w] != every[w]:
                return 0
            once[w] &= ~twice[w]
        if count == 0:
            return size + 1
        best = (False, -1, 0)
        for j in others[:count]:  # first one that is the only cover of some row
            rank = _meet(words[j], once), _common_start(letters[j], letters[start]), -abs(j - start)
            if rank > best:
                best, new = rank, j
    return 0


@lean_kernel
def _meet(a: Array, b: Array) -> bool:
    for first in range(0, len(a), _RUN):
        shared = np.uint64(0)
        for w in range(np.uintp(first), np.uintp(min(first + _RUN, len(a)))):
            shared |= a[w] & b[w]
        if shared:
            return True
    return False


@lean_kernel
def _count_covers(column: Array, once: Array, twice: Array) -> None:
    for w in range(len(column)):
        twice[w] |= once[w] & column[w]
        once[w] |= column[w]


@lean_kernel
def _common_start(a: Array, b: Array) -> int:
    length = 0
    while length < len(a) and a[length] == b[length]:
        length += 1
    return length


def _log_chance(counts: Array, n: int, m: int) -> float:
    """Bound the chance that some of m unrelated columns, with these counts, form a full set."""

    def log_choose(total: float, k: Array | int) -> Array:
        return gammaln(total + 1) - gammaln(k + 1) - gammaln(total - k + 1)

    full = gammaln(n + 1) - gammaln(counts + 1).sum()
    return float(full - log_choose(n, counts).sum() + log_choose(m, len(counts)))
