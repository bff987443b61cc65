"""Quadrature over any univariate law, by Gauss–Legendre panels on the normal scale."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from ..table import Array

_REACH = 16  # in normal scores: far enough out to tell a heavy tail from a divergent one
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
# Maps values at the nodes to the two highest Legendre coefficients of their interpolant.
_ROUGHNESS = np.linalg.inv(np.polynomial.legendre.legvander(_NODES, 15))[-2:]
_MAX_PANELS = 1024


class Quadrature(NamedTuple):
    """Nodes, probabilities, and which nodes lie in the last reach of the tails."""

    nodes: Array
    weights: Array
    tail: Array


def rule(law: Any, f: Callable[[Array], Array], step: float = np.inf) -> Quadrature:
    """Build a rule for the law, halving panels where f is rough or moves by more than ``step``."""
    edges = np.linspace(-_REACH, _REACH, 4 * _REACH + 1)
    for _ in range(40):
        half = np.diff(edges)[:, None] / 2
        scores = edges[:-1, None] + half * (1 + _NODES)
        weights = half * _WEIGHTS * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
        with np.errstate(all="ignore"):
            nodes = _quantiles(law, scores)
            values = f(nodes)
            mass, size = weights.sum(axis=1), np.abs(values[np.abs(scores) < 2]).max()
            rough = np.abs(values @ _ROUGHNESS.T).sum(axis=1) * mass > 1e-13 * size
            steep = (np.ptp(values, axis=1) > step) & (mass > 1e-12)
        split = rough | steep
        if not split.any() or len(edges) > _MAX_PANELS:
            break
        edges = np.sort(np.concatenate([edges, (edges[:-1] + half[:, 0])[split]]))
    return Quadrature(nodes.ravel(), weights.ravel(), np.abs(scores.ravel()) > _REACH - 1)


def _quantiles(law: Any, scores: Array) -> Array:
    """Return the quantiles at these normal scores, holding the last finite one in each tail."""
    lower = scores < 0
    values = np.concatenate([law.ppf(ndtr(scores[lower])), law.isf(ndtr(-scores[~lower]))])
    finite = np.isfinite(values)
    return np.interp(scores, scores.ravel()[finite], values[finite])
