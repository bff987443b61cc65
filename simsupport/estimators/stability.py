"""Stability selection with complementary pairs (Shah and Samworth, 2013)."""

import bisect
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..plotting.selection import ranking_chart
from ..table import Array, check_choice, check_count, check_matrix, check_number, progress_bar
from ..table.columns import Columns
from ..table.copies import first_copy
from ..table.folds import row_key
from .base import Selector, signs_of
from .half_samples import Picker
from .strong_effects import NOTHING, Strong, strong_effects
from .transforms import Transform, apply_transform

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class StabilitySelector(Selector):
    """Keep the variables that the LASSO picks on most half-samples.

    The rows are split in two, many times. On each half the LASSO's exact path is followed until
    just before more than q variables have entered.

    Parameters
    ----------
    q : int, optional
        The most variables picked on one half. The default is the largest, but at least 1, whose
        error bound is within ``max_false``. Effects that are beyond doubt on all the rows then do
        not count towards it, and a half also picks them if its least-squares refit confirms them.
        So they lose their picks neither to one another nor to their near copies.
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
    n_jobs : int, optional
        How many halves to fit at once; -1 uses every core. The answer is the same.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The more common sign of each stable variable, and 0 elsewhere.
    frequencies_ : ndarray of shape (p,)
        The share of halves on which each variable was picked.
    q_ : int
        The q used.
    strong_ : list
        The variables that are beyond doubt on all the rows. They too must be stable to be selected.
    error_bound_ : float
        A bound on the expected number of selected variables among those that one half picks with
        probability at most q / p, with the strong left out of p. These are the noise variables, if
        they are exchangeable and the LASSO is no worse than guessing.
    aliases_ : list of lists
        Each selected column with those that the data cannot tell from it, if there are any: its
        exact copies and, for a strong one, the columns that fit nearly as well in its place.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((100, 200))
    >>> StabilitySelector().fit(X, X[:, 0] - X[:, 2]).signs_[:4]
    array([ 1,  0, -1,  0])
    """

    _compact = True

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
        n_jobs: int | None = None,
    ) -> None:
        self.q = q
        self.cutoff = cutoff
        self.max_false = max_false
        self.assumption = assumption
        self.n_pairs = n_pairs
        self.subsamples = subsamples
        self.y_transform = y_transform
        self.seed = seed
        self.n_jobs = n_jobs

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
        distinct, strong = columns.usable & (first == np.arange(columns.p)), NOTHING
        if self.q is None:
            strong = strong_effects(
                columns, apply_transform(self.y_transform, X, y, weights), distinct
            )
        halves, p = self._halves(columns, y), max(int(distinct.sum()) - len(strong.columns), 1)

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

        picker = Picker(X, y, weights, self.y_transform, self.q_, strong)
        picks, votes = np.zeros((2, columns.p))
        with progress_bar(len(halves), "half", "Stability selection") as advance:
            for signs in picker.over(halves, self.n_jobs):
                picks[list(signs)] += 1
                votes[list(signs)] += list(signs.values())
                advance()
        self.strong_ = self._label(strong.columns)
        self.frequencies_ = picks / len(halves)
        self.signs_ = signs_of(votes) * (self.frequencies_ >= cutoff)
        self.aliases_ = list(map(self._label, _aliases(first, strong, self.signs_ != 0)))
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


def _aliases(first: Array, strong: Strong, selected: Array) -> list[Array]:
    """Return the groups of a selected column, its stand-ins, and the exact copies of these."""
    others = dict(zip(strong.columns.tolist(), strong.stand_ins, strict=True))
    groups = (
        np.flatnonzero(np.isin(first, first[others.get(j, j)])) for j in np.flatnonzero(selected)
    )
    return [group for group in groups if len(group) > 1]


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
