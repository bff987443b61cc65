"""A design, a family and a penalty: what both solvers are asked to minimise."""

from functools import cached_property

import numpy as np

from ..table import Array
from ..table.columns import Columns
from .exact.cholesky import append
from .exact.newton import Newton
from .families.base import Family
from .fits import Fits
from .penalties.elastic_net import ElasticNet


class Problem:
    """Minimise ``family.loss(intercept + Z beta) + lambda * penalty(beta)``.

    Z always has unit columns, and is centred exactly when the fit does not depend on their origin.
    ``net`` is the penalty as the user gave it, and ``terms`` the same on Z's scale. Of the
    columns that are ``included``, the exact solver holds at zero those that are not ``usable``.
    """

    continuous = True  # whether the solution is continuous in lambda

    def __init__(self, columns: Columns, family: Family, net: ElasticNet) -> None:
        self.columns, self.family, self.net = columns, family, net
        self.included = columns.usable & (net.lower < net.upper)
        self.penalised = self.included & (net.factors > 0)
        self.usable = self.included & ~self._redundant()
        self.correlation = columns.correlate(family.residuals.T).T
        self.terms = net.terms(columns, self.usable, family, self.correlation)

    @property
    def title(self) -> str:
        """The name of the method, as printed."""
        return f"{self.family.title} {self.net.title}"

    def newton(self, part: Columns, mask: Array) -> Newton:
        """Return the exact solver for the coefficients in a (K, part.p) mask."""
        return Newton(self.family, self.terms, part, mask, self.correlation[:, part.index])

    def refine(self, fits: Fits) -> Fits:
        """Turn the convex problem's solutions into those that are reported."""
        return self.family.canonical(fits, self.terms)

    def reported(self, fits: Fits) -> Fits:
        """Restate solutions on the scale of X."""
        family, index = self.family, fits.columns
        coef = self.net.clip(fits.beta / self.columns.scale[index], index)
        intercept = fits.intercept + family.origin - coef @ self.columns.shift[index]
        if family.several and family.classifies:
            intercept -= intercept.mean(axis=1, keepdims=True)
        return fits._replace(
            beta=coef, intercept=intercept if family.intercept else np.zeros(intercept.shape)
        )

    def gradients(self, part: Columns, fits: Fits) -> Array:
        """Return minus the loss's gradient on every column, (L, K, p), for fits on ``part``."""
        shape = *fits.beta.shape[:2], -1
        link = part.combine(fits.beta.reshape(-1, part.p).T if part.p else np.zeros((0, 1))).T
        link = link.reshape(shape if part.p else -1) + fits.intercept[..., None]
        residuals = self.family.residual(self.family.shifted(link))
        return self.columns.correlate(residuals.reshape(-1, part.n).T).T.reshape(shape)

    def unpenalised(self, support: Array, start: Fits) -> tuple[Columns, Fits]:
        """Fit some columns with no penalty, from a nearby solution."""
        part = self.columns.subset(support)
        solver = self.newton(part, np.ones((self.family.width, part.p), dtype=bool))
        return part, solver.solve(np.zeros(1), start)

    @cached_property
    def null(self) -> tuple[Fits, Array]:
        """The fit of the unpenalised columns alone, labelled with lambda_max, and its gradient."""
        family, free = self.family, np.flatnonzero(self.usable & ~self.penalised)
        zero, gradient = np.zeros(1), self.correlation
        fit = Fits(zero, free[:0], np.zeros((1, family.width, 0)), family.null[None], zero)
        if len(free) and family.null_deviance > 0:
            part, fit = self.unpenalised(free, fit)
            gradient = self.gradients(part, fit)[0]
        size = self.net.size(gradient).max(axis=0)
        real = self.penalised & (size > 1e-14 * family.scale) & (family.null_deviance > 0)
        scores = size[real] / self.net.weights(self.columns)[real]
        top = scores.max(initial=0) / max(self.net.l1_ratio, self.net.LEAST_RATIO)
        return fit._replace(lambdas=zero + top), gradient

    @property
    def lambda_max(self) -> float:
        """The start of the automatic grid. Short of a ridge, no penalised variable is active."""
        return float(self.null[0].lambdas[0])

    def _redundant(self) -> Array:
        """Flag the free columns that earlier ones span, to the rounding of single precision.

        Nothing would hold back their coefficients, so they would grow huge to fit that rounding.
        """
        free, net = self.included & ~self.penalised, self.net
        if np.count_nonzero(free) > 1:
            index = np.flatnonzero(free & np.isinf(net.lower) & np.isinf(net.upper))
            free[:], free[index] = False, True
            factor, members = np.empty((len(index), len(index))), np.empty(len(index), np.intp)
            size = append(
                factor, self.columns.gram(index), members, 0, np.arange(len(index)), 1e-13
            )
            free[index[members[:size]]] = False
            return free
        return np.zeros(len(free), dtype=bool)

    def require_unchanged(self) -> None:
        """Refuse to solve again if the caller has since written to X, which is not copied."""
        columns, scale = self.columns, self.family.scale
        means = columns.usable * (columns.mean - columns.shift) / columns.scale
        now = columns.correlate(self.family.residuals[0] + scale)
        if not np.abs(now - self.correlation[0] - scale * means).max() <= 1e-10 * scale:
            raise ValueError("X has been modified since this path was fitted; fit it again.")
