"""Columns that repeat one another."""

from collections.abc import Hashable

import numpy as np

from .columns import Columns
from .names import label
from .types import Array, Names


def first_copy(columns: Columns) -> Array:
    """Return, for each column, the first that equals it up to a shift, a scale and a sign.

    Columns are compared through their correlations with three fixed random vectors, in one pass
    over X. A constant column is its own first copy.
    """
    probes = np.random.default_rng(0).standard_normal((columns.n, 3))
    marks = np.abs(columns.correlate(probes)) * np.sqrt(columns.n)
    group = np.where(columns.usable, -1, np.arange(columns.p))
    for mark in marks.T:
        order = np.argsort(mark)
        order = order[np.argsort(group[order], kind="stable")]
        apart = (np.diff(mark[order]) > 1e-8) | (np.diff(group[order]) != 0)
        if apart.all():
            return np.arange(columns.p)
        group[order] = np.concatenate([[0], np.cumsum(apart)])
    return np.unique(group, return_index=True)[1][group]


def distinct_columns(columns: Columns) -> Array:
    """Return the columns that vary and copy no earlier one; the others make CLIME infeasible."""
    if not columns.usable.any():
        raise ValueError("Every column of X is constant.")
    return np.flatnonzero(columns.usable & (first_copy(columns) == np.arange(columns.p)))


def copy_groups(first: Array, chosen: Array) -> list[Array]:
    """Return the groups of two or more copies that hold a column of the mask ``chosen``."""
    members = np.flatnonzero(np.isin(first, first[chosen]) & (np.bincount(first)[first] > 1))
    members = members[np.argsort(first[members], kind="stable")]
    return np.split(members, np.flatnonzero(np.diff(first[members])) + 1) if len(members) else []


def named_copies(first: Array, chosen: Array, names: Names) -> list[list[Hashable]]:
    """Return `copy_groups` by label, as an estimator's ``aliases_`` shows them."""
    return [label(group, names) for group in copy_groups(first, chosen)]
