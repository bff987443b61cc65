"""Estimates of the whitener Σ^(-1/2), by CLIME."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..table import Array, check_choice, check_covariance, check_number
from ..table.columns import Columns
from ..table.copies import distinct_columns
from .clime import InfeasibleError, clime, require_clime_memory

READINGS = ("clime_of_root", "root_of_clime")


def inverse_root(covariance: Any, tau: float, reading: str = "clime_of_root") -> Array:
    """Estimate Σ^(-1/2) from a sample covariance matrix.

    Parameters
    ----------
    covariance : array-like of shape (p, p)
        Symmetric and positive semi-definite.
    tau : float
        CLIME's lambda, usually ``sqrt(log(p) / n)``. With 0, the exact inverse root.
    reading : {"clime_of_root", "root_of_clime"}, default="clime_of_root"
        The paper's one sentence on this step can be read as CLIME applied to the root of the
        covariance, which is closer to its words, or as the root of CLIME's precision matrix.
        The latter need not be definite; its negative eigenvalues count as zero.

    Returns
    -------
    ndarray of shape (p, p)
        A symmetric matrix.
    """
    tau = check_number(tau, "tau", closed=True)
    return _estimate(check_covariance(covariance), tau, check_choice(reading, "reading", READINGS))


class Whitener(NamedTuple):
    """A matrix that decorrelates some standardised columns, and the tau that CLIME used."""

    columns: Array
    matrix: Array
    tau: float | None


def sample_whitener(
    columns: Columns, tau: float | None = None, reading: str = READINGS[0]
) -> Whitener:
    """Estimate from the sample correlations of the distinct columns.

    By default tau is sqrt(log p / n), or a little above the least feasible value.
    """
    distinct = distinct_columns(columns)
    require_clime_memory(len(distinct), 4)
    correlation, given = columns.gram(distinct), tau is not None
    if tau is None:
        tau = min(math.sqrt(math.log(len(distinct)) / np.count_nonzero(columns.weights)), 0.5)
    try:
        matrix = _estimate(correlation, tau, reading)
    except InfeasibleError as error:
        if given:
            raise
        tau = error.feasible + 0.05 * (1 - error.feasible)
        matrix = _estimate(correlation, tau, reading)
    if not matrix.any():
        raise ValueError(f"tau = {tau:g} makes the whitener zero; use a value below 1.")
    return Whitener(distinct, matrix, tau)


def known_whitener(columns: Columns, covariance: Array) -> Whitener:
    """Take an inverse root of Σ, on its correlations so that units do not matter."""
    if len(covariance) != columns.p:
        raise ValueError(f"covariance has {len(covariance)} columns but X has {columns.p}.")
    scale = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.inf))
    root = matrix_power(covariance / np.outer(scale, scale), -0.5)
    return Whitener(np.arange(columns.p), root * (columns.sd / scale), None)


def _estimate(covariance: Array, tau: float, reading: str) -> Array:
    """Compute :func:`inverse_root` for checked arguments."""
    if reading == "clime_of_root":
        return clime(matrix_power(covariance, 0.5), tau)
    return matrix_power(clime(covariance, tau), 0.5)


def matrix_power(A: Array, power: float) -> Array:
    """Raise a symmetric matrix to a power, on the span of its positive eigenvalues."""
    values, vectors = np.linalg.eigh(A)
    # The root of an eigenvalue that is rounding error would pass for a real one.
    first = np.searchsorted(values, len(A) * np.finfo(float).eps * abs(values[-1]), side="right")
    half = vectors[:, first:] * values[first:] ** (power / 2)
    return half @ half.T
