"""From what a user hands in to a search that is ready to run."""

import numbers
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...table import Array, Names, check_aligned, label
from ...table.dense import take_columns
from ...table.factors import MISSING, read_table
from ...table.target import read_target
from .design import Design, dense
from .likelihood import Hazards, Likelihood, Ranks
from .search import Search

_COUNTABLE = 30  # rows; with fewer, a real measurement can be distinct in all of them


class Inputs:
    """A table and its outcome, in the rows that have one.

    The user's columns go by their **positions**. The design has more columns than that if there are
    categories, and fewer **variables** if there are full sets of indicators.

    Attributes
    ----------
    variable : ndarray of shape (p,)
        The variable at each position.
    y : ndarray
        What the index should rise with: the outcome or, for times, the excess of events.
    """

    def __init__(self, X: Any, y: Any) -> None:
        self.table = read_table(X)
        check_aligned(X, y, "y")
        self.target = target = read_target(y, self.table.X.shape[0])
        n = len(target.values)
        if n < 3:
            raise ValueError(f"SupportSelector needs at least 3 rows, but X has {n} sample(s).")
        if target.event is not None and not target.event.any():
            raise ValueError("Every time in y is censored, so no variable can explain an event.")
        if target.event is None and target.values.min() == target.values.max():
            raise ValueError("y is constant, or of one class, so no variable can explain it.")
        if not target.known.all():  # which levels there are depends on the rows
            self.table = read_table(X, target.known)
        matrix, self.names, source, levels = self.table
        factors = [np.flatnonzero(source == j) for j in levels]
        self.design = Design(matrix, factors, label(source, self.names) if self.names else None)
        self.variable = np.empty(source.max() + 1, np.intp)
        self.variable[source] = self.design.variable
        self.outcome: Likelihood = (
            Ranks(target.values) if target.event is None else Hazards(target.values, target.event)
        )
        self.y = target.values if target.event is None else self.outcome.scores

    def start(self, kept: Array) -> None:
        """Make the ``search``, with the variables at these positions in every support."""
        kept = np.unique(self.variable[kept])
        if (count := len(self.design.columns(kept))) > self.design.n - 3:
            raise ValueError(f"keep has {count} columns, too many for {self.design.n} rows.")
        self.search = Search(self.design, self.outcome, kept)

    @property
    def missing(self) -> Array:
        """The number of gaps at each position."""
        counts, gaps = np.zeros(len(self.variable), int), self.design.gaps
        if gaps is not None:
            np.maximum.at(counts, self.table.source, gaps.sum(axis=0))
        for j, levels in self.table.levels.items():
            if levels == [MISSING]:
                counts[j] = self.design.X[:, self.variable[j]].sum()
        return counts

    def numbers_rows(self, position: int) -> bool:
        """Tell whether a column holds distinct whole numbers, in order or with few left out."""
        if (j := self.variable[position]) in self.design.factors or self.design.n < _COUNTABLE:
            return False
        x = dense(take_columns(self.design.X, j[None]))[:, 0]
        if (x != np.round(x)).any() or len(np.unique(x)) < len(x):
            return False
        return bool(np.ptp(x) < 2 * len(x) or (np.diff(x) > 0).all())

    def columns(self, variables: Iterable[int]) -> Array:
        """Return all the design's columns for some variables, one variable after another."""
        parts = [self.design.factors.get(j, [j]) for j in variables]
        return np.concatenate([np.empty(0, np.intp), *parts])

    def positions(self, variables: Iterable[int]) -> Array:
        """Return the positions of some variables, one variable after another."""
        return np.array(list(dict.fromkeys(self.table.source[self.columns(variables)])), np.intp)

    def label(self, variables: Iterable[int]) -> list[Hashable]:
        """Return the names of those positions, if X had any."""
        return label(self.positions(variables), self.names)


def kept_positions(keep: Any, names: Names, p: int) -> Array:
    """Return the positions of columns given by name or, failing that, by position."""
    if keep is None:
        keep = []
    elif isinstance(keep, str) or not isinstance(keep, Iterable):
        keep = [keep]
    positions = []
    for item in keep:
        if isinstance(item, bool | np.bool_):
            raise ValueError("keep takes column names or positions, not a mask.")
        if names and item in names:
            positions += [j for j, name in enumerate(names) if name == item]
        elif isinstance(item, numbers.Integral) and 0 <= int(item) < p:
            positions.append(int(item))
        else:
            raise ValueError(f"keep holds {item!r}, which is not a column of X.")
    return np.array(positions, dtype=np.intp)
