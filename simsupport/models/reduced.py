"""Draw the recovery interval from its exact law, without drawing X.

Under a Gaussian design X_S = [Z, W] M', with Z the index, W standard normal and MM' = Σ_SS. The
outcome depends on Z alone, so the QR factor of [Z, W] is a Bartlett draw. The other columns enter
only through two orthogonal n-vectors, which leaves two draws from N(0, Σ_{Sᶜ|S}). A replicate
costs O(n + s² + p); docs/methods/simulation.md has the derivation.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.random import SFC64, Generator, SeedSequence

from ..compiled import strict_kernel
from ..paths.interval import bounds
from ..table import Array, require_memory
from .designs import GaussianDesign, is_built_in
from .outcomes import fill_normal
from .scenario import Scenario

_BATCH_VALUES = 2**16  # keeps a batch in cache


class Batch(NamedTuple):
    """All the randomness of m replicates."""

    Z: Array  # (m, n)
    y: Array  # (m, n)
    normals: Array  # (m, s(s+1)/2 - 1): the Bartlett triangle, then the direction of y's residual
    squares: Array  # (m, 2, s): chi-squares for the diagonal and the residual, each in two parts
    nulls: Array  # (m, 2, p): the columns off the support


class ReducedSampler:
    """The reduced experiment for one scenario and sample size."""

    def __init__(self, scenario: Scenario, n: int) -> None:
        design, support = scenario.design, scenario.support
        if not (self.applies(scenario, n) and isinstance(design, GaussianDesign)):
            raise ValueError(
                "The reduced sampler needs a Gaussian design, one fixed index and n > s + 1."
            )
        require_memory(64 * n, f"A replicate with n = {n:,}")
        self.scenario, self.n = scenario, n
        self._nulls = design.given(scenario.p, support)
        self._signs = scenario.signs[support].astype(float)

        root = np.linalg.cholesky(scenario.covariance(support))
        along = root.T @ scenario.beta[support]
        rotation = np.linalg.qr(along[:, None], mode="complete")[0]
        rotation[:, 0] = along
        back = scipy.linalg.solve_triangular(root.T, rotation)
        self.basis = np.ascontiguousarray(back)  # the inverse of M', so X_S times it is [Z, W]
        pull = np.zeros(scenario.p)
        pull[support] = back @ (back.T @ self._signs)
        self._drift = design.multiply(pull)  # Σ_{SᶜS} Σ_SS⁻¹ signs
        self._drift[support] = 0.0

    @staticmethod
    def applies(scenario: Scenario, n: int) -> bool:
        """Tell whether the reduction holds."""
        gaussian = isinstance(scenario.design, GaussianDesign) and is_built_in(scenario.design)
        return gaussian and scenario.indices == 1 and scenario.fixed and 0 < scenario.s < n - 1

    def batches(self, replicates: int, seed: int) -> Iterator[Batch]:
        """Draw replicates in batches; each part has its own stream, so batching has no effect."""
        index, noise, normals, squares, nulls = map(
            Generator, map(SFC64, SeedSequence(seed).spawn(5))
        )
        n, p, s = self.n, self.scenario.p, self.scenario.s
        size = max(1, _BATCH_VALUES // max(n, 2 * p, s * s))
        # One degree of freedom is drawn apart, for an intercept to leave out.
        freedom = np.array([n - 2 - np.arange(s), np.ones(s)], dtype=float)
        for start in range(0, replicates, size):
            m = min(size, replicates - start)
            Z = fill_normal(index, np.empty(m * n), 1.0).reshape(m, n)
            yield Batch(
                Z,
                self.scenario.respond(Z, noise),
                fill_normal(normals, np.empty(m * (s * (s + 1) // 2 - 1)), 1.0).reshape(m, -1),
                squares.chisquare(freedom, (m, 2, s)),
                self._nulls(2 * m, nulls).reshape(m, 2, p),
            )

    def intervals(
        self, batch: Batch, y: Array, *, intercept: bool = False, either_sign: bool = False
    ) -> Array:
        """Return (low, high) for each replicate, for ``batch.y`` or a row-wise transform of it."""
        Z, chi2, spare = batch.Z, batch.squares[:, 0], batch.squares[:, 1]
        if intercept:
            Z, y = Z - Z.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
        chi2 = chi2 + (0.0 if intercept else spare)
        fixed = self.basis, self._signs, self._drift
        return _intervals(Z, y, batch.normals, chi2, batch.nulls, *fixed, either_sign)


@strict_kernel
def _intervals(
    Z: Array,
    Y: Array,
    normals: Array,
    chi2: Array,
    nulls: Array,
    back: Array,
    signs: Array,
    drift: Array,
    either_sign: bool,
) -> Array:
    (m, n), s = Z.shape, len(signs)
    out, R, t = np.empty((m, 2)), np.zeros((s, s)), np.empty(s)
    target = signs @ back
    for i in range(m):
        # R is the QR factor of [Z, W], and t is y in the same orthonormal basis.
        used = 0
        for j in range(s):
            R[j, j] = np.sqrt(chi2[i, j - 1] if j else Z[i] @ Z[i])
            for k in range(j + 1, s):
                R[j, k] = normals[i, used]
                used += 1
        t[0] = Z[i] @ Y[i] / R[0, 0]
        if either_sign:  # the law is the same, and y and -y now meet the same draws
            t[0] = np.copysign(t[0], target[0])
        rest, g = Y[i] @ Y[i] - t[0] ** 2, normals[i, used:]
        if rest <= 1e-13 * t[0] ** 2:  # y is a multiple of Z but for rounding
            rest = 0.0
        scale = np.sqrt(rest / (np.sum(g * g) + chi2[i, s - 1]))
        t[1:] = scale * g

        h = target.copy()
        for j in range(s):
            h[j] /= R[j, j]
            for k in range(j + 1, s):
                h[k] -= R[j, k] * h[j]
        a, b = back @ _back_substitute(R, t), n * (back @ _back_substitute(R, h))
        u = scale * np.sqrt(chi2[i, s - 1]) / n * nulls[i, 0]
        v = drift + np.sqrt(h @ h) * nulls[i, 1]
        out[i] = bounds(a, b, signs, u, v, either_sign)
    return out


@strict_kernel
def _back_substitute(R: Array, right: Array) -> Array:
    x = right.copy()
    for j in range(len(x) - 1, -1, -1):
        total = x[j]
        for k in range(j + 1, len(x)):
            total -= R[j, k] * x[k]
        x[j] = total / R[j, j]
    return x
