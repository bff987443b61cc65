"""Stability selection with complementary pairs (Shah and Samworth, 2013)."""

import bisect
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import binom, stdtrit
from sklearn.utils.validation import check_is_fitted

from ..paths.exact.homotopy import stretches
from ..plotting.selection import ranking_chart
from ..table import Array, check_choice, check_count, check_matrix, check_number
from ..table.columns import Columns
from ..table.copies import first_copy, named_copies
from ..table.folds import row_key
from .base import Selector, signs_of
from .transforms import Transform, apply_transform

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PATIENCE = (
    50  # sizes searched beyond a multiple of the best: many equal effects pay off only together
)


class StabilitySelector(Selector):
    """Keep the variables that the LASSO picks on most half-samples.

    The rows are split in two, many times. On each half the LASSO's exact path is followed until
    just before more than q variables have entered.

    Parameters
    ----------
    q : int, optional
        The most variables picked on one half. The default is the largest, but at least 1, whose
        error bound is within ``max_false``. Effects that are beyond doubt on all the rows then do
        not count towards it, so that they cannot crowd one another out.
    cutoff : float, default 0.75
        The share of halves, above 1/2, on which a variable must be picked.
    max_false : float, default 1
        The expected number of false selections to allow when q is not given.
    assumption : {"unimodal", "none"}, default "unimodal"
        What the bound assumes of the share of splits in which both halves pick a noise variable.
    n_pairs : int, default 50
        The number of splits.
    subsamples : array-like of shape (n, n_pairs), optional
        Your own splits, in place of ``n_pairs`` and ``seed``: 1 marks a row of the first half, and
        the other rows are the second. This is ``folds`` in R's stabs.
    y_transform : callable, optional
        A function of y, or a transform such as ``NormalScores()``, applied on each half.
    seed : int, default 0
        Draws the splits, which do not depend on the order of the rows.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The more common sign of each stable variable, and 0 elsewhere.
    frequencies_ : ndarray of shape (p,)
        The share of halves on which each variable was picked.
    q_ : int
        The q used.
    strong_ : list
        The variables that did not count towards q. They too must be stable to be selected.
    error_bound_ : float
        A bound on the expected number of selected variables among those that one half picks with
        probability at most q / p, with the strong left out of p. These are the noise variables, if
        they are exchangeable and the LASSO is no worse than guessing.
    aliases_ : list of lists
        Groups of copies of a selected column. The first of a group gets all of its picks.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((100, 200))
    >>> StabilitySelector().fit(X, X[:, 0] - X[:, 2]).signs_[:4]
    array([ 1,  0, -1,  0])
    """

    def __init__(
        self,
        q: int | None = None,
        *,
        cutoff: float = 0.75,
        max_false: float = 1.0,
        assumption: str = "unimodal",
        n_pairs: int = 50,
        subsamples: Any = None,
        y_transform: Transform | None = None,
        seed: int = 0,
    ) -> None:
        self.q = q
        self.cutoff = cutoff
        self.max_false = max_false
        self.assumption = assumption
        self.n_pairs = n_pairs
        self.subsamples = subsamples
        self.y_transform = y_transform
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,).

        ``sample_weight``, of shape (n,), makes each row count that much more or less in the LASSO.
        """
        cutoff = check_number(self.cutoff, "cutoff", 0.5, 1, closed=True)
        if cutoff == 0.5:
            raise ValueError("cutoff must be above 0.5, or no error bound holds.")
        unimodal = check_choice(self.assumption, "assumption", ("unimodal", "none")) == "unimodal"
        (X, y, _), weights = self._check_weighted(X, y, sample_weight, min_rows=6)
        columns = Columns(X, weights)
        first = first_copy(columns)
        distinct = np.flatnonzero(columns.usable & (first == np.arange(columns.p)))
        strong = (
            set()
            if self.q is not None
            else _beyond_doubt(columns, apply_transform(self.y_transform, X, y, weights))
        )
        halves, p = self._halves(columns, y), max(len(distinct) - len(strong), 1)

        def bound(q: int) -> float:
            return error_bound(q, p, cutoff, len(halves) // 2, unimodal)

        if self.q is None:
            allowed = check_number(self.max_false, "max_false")
            self.q_ = max(bisect.bisect(range(1, min(p, len(halves[0]))), allowed, key=bound), 1)
        elif (q := check_count(self.q, "q")) <= columns.p:
            self.q_ = q
        else:
            raise ValueError(f"q is {q}, but X has only {columns.p} columns.")
        self.error_bound_ = bound(self.q_)

        picks, votes = np.zeros((2, columns.p))
        for rows in halves:
            part, shares = X[rows], None if weights is None else weights[rows]
            active, signs = self._pick(
                Columns(part, shares),
                apply_transform(self.y_transform, part, y[rows], shares),
                strong,
            )
            picks[active] += 1
            votes[active] += signs
        self.strong_ = self._label(sorted(strong))
        self.frequencies_ = picks / len(halves)
        self.signs_ = signs_of(votes) * (self.frequencies_ >= cutoff)
        self.aliases_ = named_copies(first, self.signs_ != 0, self._names)
        return self

    def plot(self, ax: "Axes | None" = None, runners_up: int = 5) -> "Axes":
        """Plot the frequencies of the stable variables and of the best of the rest."""
        check_is_fitted(self, "signs_")
        ax = ranking_chart(self.frequencies_, self.signs_, self.cutoff, self._label, runners_up, ax)
        ax.set(xlabel="Share of half-samples", xlim=(0, 1))
        return ax

    def _halves(self, columns: Columns, y: Array) -> list[Array]:
        """Return the rows of each half."""
        n = len(y)
        if self.subsamples is None:
            rng = np.random.default_rng(check_count(self.seed, "seed", 0))
            order = np.argsort(row_key(columns, y), kind="stable")
            order = order[columns.weights[order] > 0]
            draws = (rng.permutation(order) for _ in range(check_count(self.n_pairs, "n_pairs")))
            return [np.sort(half) for rows in draws for half in np.split(rows[len(rows) % 2 :], 2)]
        marks = check_matrix(self.subsamples, "subsamples", sparse=False)[0]
        if len(marks) != n or not np.isin(marks, (0, 1)).all():
            raise ValueError(f"subsamples must hold 0 and 1, with a row for each of the {n} rows.")
        if (np.abs(marks.sum(axis=0) - n / 2) > max(1, n / 10)).any():
            raise ValueError("Each column of subsamples must mark about half of the rows.")
        return [np.flatnonzero(column == side) for column in marks.T for side in (1, 0)]

    def _pick(self, columns: Columns, y: Array, strong: set[int]) -> tuple[list[int], Array]:
        """Return the last signed support by which at most q variables, strong aside, entered."""
        picked: tuple[list[int], Array] = [], np.zeros(0)
        entered: set[int] = set()
        for stretch in stretches(columns, y) if np.ptp(y) else ():
            entered.update(stretch[0])
            if len(entered - strong) > self.q_:
                break
            picked = stretch
        return picked


def _beyond_doubt(columns: Columns, y: Array) -> set[int]:
    """Return the variables that pass Bonferroni's test at 5% in a least-squares refit.

    The refit is that of the LASSO's support with the best extended BIC (Chen and Chen, 2008).
    """
    n, p = 1 / (columns.weights @ columns.weights), max(int(columns.usable.sum()), 1)
    y = y - columns.weights @ y
    c, total, best, strong = columns.correlate(y), columns.weights @ y**2, 0.0, set()
    size = 0
    for active, _ in stretches(columns, y) if total > 0 else ():
        k = len(active)
        if k > min(n / 4, 2 * size + _PATIENCE):
            break
        inverse = np.linalg.inv(columns.gram(np.array(active)))
        beta = inverse @ c[active]
        left = max(total - beta @ c[active], 1e-14 * total)
        criterion = n * np.log(left / total) + k * np.log(n) + 2 * np.log(binom(p, k))
        if criterion < best:
            t = np.abs(beta) / np.sqrt(inverse.diagonal() * left / (n - k - 1))
            best, size = criterion, k
            strong = {
                j
                for j, value in zip(active, t, strict=True)
                if value > -stdtrit(n - k - 1, 0.025 / p)
            }
    return strong


def error_bound(q: int, p: int, cutoff: float, n_pairs: int, unimodal: bool) -> float:
    """Bound the expected number of false selections, with q picks out of p on each half.

    Where the unimodal bound does not apply or is the weaker one, the general bound is used.
    """
    theta, step = q / p, 1 / (2 * n_pairs)
    factor = 1 / (2 * cutoff - 1)
    if unimodal and theta**2 <= 1 / 3:
        if cutoff > 0.75:
            factor = min(factor, 4 * (1 - cutoff + step) / (1 + 2 * step))
        elif cutoff > 0.5 + max(min(theta**2, step + 0.75 * theta**2), step):
            factor = 1 / (2 * (2 * cutoff - 1 - step))
    return min(factor * q * theta, p)
