"""The law of y given the index, and the normal linear model that stands in for it.

A latent normal variable has mean h(index) and standard deviation σ, and y tells its rank. The
model starts with h a line and σ constant, and gains a part only where a score test shows that it
lacks one: a curve in h, a σ that moves with the index or the kept columns, or further terms of one
variable, such as a bend. For censored times h(index) is the log hazard ratio, and there is no σ.
"""

from collections.abc import Hashable

import numpy as np
from scipy.special import chdtrc

from ...table import Array
from .likelihood import Hazards, Likelihood, Ranks
from .splines import Spline, bends, natural_basis, new_directions, spread_knots
from .working import Curvature, Working

LACK_OF_FIT = 1e-3  # a needless part costs little, but a fit makes one test for each variable
_LINK_KNOTS, _SPREAD_KNOTS = 7, 5  # for a link with two turns, and a σ with one
_SLACK_KNOTS = 4  # a bend in each tail; every knot costs a degree of freedom in each fit
_QUIETEST = 0.3  # of the typical σ; any lower, and a handful of rows would decide the support
_SETTLED = 0.1  # in log-likelihood, far below any difference that moves a probability
_MAX_STEPS = 25  # a guard; a fit settles in two to ten
_ROWS_PER_EFFECT = 10  # the usual rule for trusting the curvature of a binary regression
_LINK_SD = 3.0  # a prior that keeps h finite when two classes separate


class Model:
    """A fit of the link, the noise and the coefficients of some terms, by penalised likelihood.

    Parameters
    ----------
    outcome : Ranks or Hazards
    fixed : ndarray of shape (n, d)
        Centred terms that are in every support: the kept columns and functions of them.
    kept : ndarray
        The kept columns alone, on which σ may depend.
    """

    def __init__(self, outcome: Likelihood, fixed: Array, kept: Array) -> None:
        self.outcome, self.fixed, self.kept = outcome, fixed, kept
        self.n = len(fixed)
        self.parts: set[Hashable] = set()  # "link", "spread", "kept", and keys of further terms
        self.features, self._further = fixed[:, :0], dict[Hashable, Array]()
        self.mean, self.sd = np.zeros(self.n), np.ones(self.n)
        self.index = self.mean
        self.rows = outcome.given(self.mean, self.sd)
        self.slope, self.coef = np.ones(self.n), np.zeros(0)
        self.link, self.terms, self._df = Spline(np.zeros(2), np.array([0.0, 1])), fixed, self.n - 1

    def fit(
        self, features: Array, further: dict[Hashable, Array], index: Array, grow: bool = True
    ) -> None:
        """Fit the coefficients of ``features`` from a first index; ``grow`` the parts it lacks.

        ``further`` holds groups of terms that may join the index.
        """
        self.features, self._further, self.index = features, further, index
        self._maximise()
        while grow and (lacking := self._lacking()):
            self.parts |= lacking
            self._maximise()

    @property
    def added(self) -> list[Hashable]:
        """The keys of the further terms that have joined the index."""
        return [key for key in self._further if key in self.parts]

    @property
    def separated(self) -> bool:
        """Whether classes are so well split that too few rows near the boundary inform the fit."""
        enough = min(_ROWS_PER_EFFECT * (self.features.shape[1] + 1), self.n / 2)
        return bool(self.rows.information.sum() < enough)

    def working(self) -> Working:
        """Expand the log-likelihood to second order around the fitted index.

        Where the link is flat, as for the carriers of a mutation who are all cases, the curvature
        at the fit hides what would be lost without the variable. So a row's weight is at least
        half that of the parabola which is exact when the row's largest effect is taken away. The
        whole would raise ordinary rows too, which favours whatever is in the fit over what is not.
        """
        score = self.slope * self.rows.score / self.sd
        weights = (self.slope / self.sd) ** 2 * self.rows.information
        if k := self.features.shape[1]:
            weights = np.maximum(weights, self._secant(score) / 2)
        weights = np.maximum(weights, 1e-9 * weights.mean())
        curvature = Curvature(weights, self.outcome.drift(self.mean, self.slope))
        squares = max(self._df, np.sum(curvature.residuals(score) ** 2)) + 1
        nuisance = np.c_[self.terms[:, k:], self._slack(curvature)] if k else self.terms
        # Were the noise learned anew for each support, it would grow as effects were dropped and so
        # excuse dropping them all. Cox's likelihood has no such scale.
        known_noise = k > 0 and isinstance(self.outcome, Hazards)
        return Working(self.index, curvature, score, squares, nuisance, known_noise)

    def _slack(self, curvature: Curvature) -> Array:
        """Return the curves in the index that a change of link could add to the fitted terms.

        The link was fitted to the support at hand. Were it held fixed, that support would beat
        one that fits better under a link of its own, as a skewed column loses to its logarithm.
        """
        curves = bends(self.index, spread_knots(self.index, _SLACK_KNOTS))
        known = np.c_[np.ones(self.n), self.terms]
        weighed = curvature.weigh(known)
        curves -= (
            known @ np.linalg.lstsq(weighed.T @ weighed, weighed.T @ curvature.weigh(curves))[0]
        )
        return curves[:, curves.std(axis=0) > 1e-6]  # an index with few values has none to add

    def _secant(self, score: Array) -> Array:
        effects = self.features * self.coef[: self.features.shape[1]]
        step = np.take_along_axis(effects, np.abs(effects).argmax(axis=1)[:, None], 1)[:, 0]
        lost = self.outcome.loss(self.mean, self.sd, self.rows, self.link(self.index - step))
        return 2 * (lost - step * score) / (step**2 + 1e-6)

    def held_out(self) -> Array:
        """Return each row's index as the other rows would estimate it, to first order."""
        working = self.working()
        weights, terms = working.curvature.weights, np.c_[np.ones(self.n), self.terms]
        inverse = np.linalg.pinv(terms.T @ (weights[:, None] * terms), hermitian=True)
        variance = np.einsum("ij,ij->i", terms @ inverse, terms)
        spare = np.maximum(1 - weights * variance, 1 / self.n)
        return self.index - variance * working.score / spare

    def _maximise(self) -> None:
        """Take Gauss-Newton steps in the coefficients, h and log σ together."""
        n = self.n
        terms = np.column_stack(
            [self.features, self.fixed, *(self._further[key] for key in self.added)]
        )
        gram = terms.T @ terms / n
        coef = np.linalg.solve(gram + 1e-9 * np.eye(len(gram)), terms.T @ self.index / n)
        coef /= np.sqrt(coef @ gram @ coef) or 1.0
        index = terms @ coef
        knots = spread_knots(index, _LINK_KNOTS if "link" in self.parts else 2)
        basis = natural_basis(index, knots)
        products = basis.T @ basis / n
        products += np.diag(1e-12 * np.diag(products) + 1e-12)
        spread = self._spread_terms(index, self.parts)
        latent = self.mean + self.sd * self.rows.score
        shape = np.linalg.solve(products, basis.T @ latent / n)
        log_sd = spread.T @ np.log(self.sd) / n
        if spread.shape[1] and "spread" not in self.parts:
            unexplained = (latent - basis @ shape) ** 2 + self.sd**2 * (1 - self.rows.information)
            log_sd[0] = np.log(unexplained.mean() + 1 / n) / 2

        # Ranks place a row no better than to about 1/√n.
        floor = 1 / n + ("spread" in self.parts) * _QUIETEST**2 * np.mean(self.sd**2)
        d, e = len(coef), len(coef) + len(shape)
        values = np.r_[coef, shape, log_sd]
        prior = np.zeros((len(values), len(values)))
        prior[d:e, d:e], prior[e:, e:] = products / _LINK_SD**2, np.eye(len(log_sd))
        # h can undo any change in the scale of the index, so steps that way are held back.
        damping = np.diag(np.r_[np.full(d, 1e-6), np.zeros(len(values) - d)])
        damping[:d, :d] += 100 * n * np.outer(gram @ coef, gram @ coef)

        def move(values: Array) -> Array:
            self.coef, self.link = values[:d], Spline(knots, values[d:e])
            self.index = terms @ self.coef
            basis = natural_basis(self.index, knots)
            self.mean = basis @ self.link.coef
            self.sd = np.sqrt(np.exp(2 * np.clip(spread @ values[e:], -20, 5)) + floor)
            self.rows = self.outcome.given(self.mean, self.sd)
            return basis

        def objective(values: Array) -> float:
            return self.rows.loglik.sum() - values @ prior @ values / 2

        basis = move(values)
        for count in range(_MAX_STEPS):
            rows, self.slope = self.rows, self.link.slope(self.index)
            root = np.sqrt(rows.information)[:, None]
            moving = spread * (1 - floor / self.sd**2)[:, None]
            along = np.column_stack([self.slope[:, None] * terms, basis]) / self.sd[:, None]
            self._jacobian = root * np.column_stack([along, rows.score[:, None] * moving])
            self._moving = root * moving
            hessian = self._jacobian.T @ self._jacobian + prior + damping
            hessian[e:, e:] += self._moving.T @ self._moving
            gradient = np.r_[rows.score @ along, rows.stretch @ moving] - prior @ values
            self._inverse = np.linalg.inv(hessian)
            step = self._inverse @ gradient
            if gradient @ step < 2 * _SETTLED or count == _MAX_STEPS - 1:
                break
            before = objective(values)
            for length in (1, 0.3, 0.1, 0.01):
                basis = move(values + length * step)
                if objective(values + length * step) > before:
                    values = values + length * step
                    break
            else:
                move(values)
                break
        self.terms, self._df = terms, n - 1 - d

    def _spread_terms(self, index: Array, parts: set[Hashable]) -> Array:
        """Return uncorrelated terms for log σ; two classes say nothing of σ."""
        if self.outcome.levels == 2:
            return np.empty((self.n, 0))
        terms = [np.empty((self.n, 0))]
        if "spread" in parts:
            place = Ranks(np.round(index, 6)).scores
            terms.append(natural_basis(place, np.linspace(-2, 2, _SPREAD_KNOTS))[:, 1:])
        if "kept" in parts:
            places = [Ranks(column).scores for column in self.kept.T]
            terms += [*places, *(place**2 for place in places if place.std() > 0.9)]
        return np.c_[np.ones(self.n), new_directions(np.column_stack(terms), terms[0])]

    def _lacking(self) -> set[Hashable]:
        """Return the part whose score test fails worst; of further terms, all that fail."""
        rows, root = self.rows, np.sqrt(self.rows.information)
        room = self.n // 5 - len(self._inverse)  # five rows for each parameter
        tests: dict[Hashable, float] = {}

        def test(part: Hashable, jacobian: Array, gradient: Array, extra: Array | None) -> None:
            if not 0 < len(gradient) <= room:
                return
            own, shared = jacobian.T @ jacobian, self._jacobian.T @ jacobian
            if extra is not None:
                own += extra.T @ extra
                shared[-self._moving.shape[1] :] += self._moving.T @ extra
            left = own - shared.T @ self._inverse @ shared + np.eye(len(own))
            statistic = gradient @ np.linalg.solve(left, gradient)
            if chdtrc(len(own), statistic) < LACK_OF_FIT:
                tests[part] = statistic - len(own)

        for_mean: dict[Hashable, Array] = {}
        if "link" not in self.parts and self.index.any():
            for_mean["link"] = bends(self.index, spread_knots(self.index, _LINK_KNOTS))
        for key in self._further.keys() - self.parts:
            for_mean[key] = self.slope[:, None] * self._further[key]
        for part, terms in for_mean.items():
            test(part, terms * (root / self.sd)[:, None], (rows.score / self.sd) @ terms, None)
        for part in {"spread", "kept"} - self.parts:
            terms = self._spread_terms(self.index, {part})[:, 1:]
            gradient = rows.stretch @ terms
            test(part, terms * (root * rows.score)[:, None], gradient, terms * root[:, None])
        further = tests.keys() & self._further.keys()
        # A curved link makes every effect seem to bend, and a bend makes the link seem curved.
        if "link" in tests and all(tests["link"] >= tests[key] for key in further):
            return {"link"} | tests.keys() & {"spread"}
        worst = max(tests.keys() - {"link"}, key=tests.__getitem__, default=None)
        return further if "link" in tests or worst in further else tests.keys() & {worst}
