"""The result of cross-validation: the error along a path, and the lambdas that it chooses."""

from typing import TYPE_CHECKING

import numpy as np

from ..plotting.paths import error_curves
from ..table import Array, check_choice
from .measures import RISING, TITLES
from .path import Path, Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CrossValidation:
    """Prediction error along a path.

    Attributes
    ----------
    path : Path
        The fit on all rows; with ``relax``, relaxed by ``gamma_min``.
    lambdas, mean_error, std_error : ndarray of shape (L,)
        That path's lambdas, its measure and the standard error of that (R's ``cvm`` and ``cvsd``).
    measure : str
        The measure's name. For "auc" and "C" the best value is the largest.
    lambda_min, gamma_min : float
        The largest lambda, and then gamma, with the best value. Without ``relax``, gamma is 1.
    lambda_1se, gamma_1se : float
        The largest whose value is within one standard error of the best.
    gammas : ndarray of shape (G,)
        The gammas that were tried.
    mean_errors, std_errors : ndarray of shape (G, L)
        The measure and its standard error at each of them.
    fold_ids : ndarray of shape (n,)
        Each row's fold, counted from 0.
    """

    def __init__(
        self, path: Path, measure: str, gammas: Array, mean: Array, spread: Array, fold_ids: Array
    ) -> None:
        self.lambdas, self.gammas, self.measure = path.lambdas, gammas, measure
        self.mean_errors, self.std_errors, self.fold_ids = mean, spread, fold_ids
        loss = -mean if measure in RISING else mean
        rounding = 1e-13 * np.abs(loss.min())  # equal rates can differ in how they were summed
        best = _first(loss <= loss.min() + rounding)
        self._chosen = {"min": best, "1se": _first(loss <= loss[best] + spread[best] + rounding)}
        (self.gamma_min, self.lambda_min), (self.gamma_1se, self.lambda_1se) = (
            (float(gammas[g]), float(self.lambdas[i])) for g, i in self._chosen.values()
        )
        self.path = path.relaxed(self.gamma_min)
        self.mean_error = mean[best[0]]
        self.std_error = spread[best[0]]

    def solution(self, rule: str = "1se") -> Solution:
        """Return the fit on all rows at the lambda and gamma of a rule, "min" or "1se"."""
        g, i = self._chosen[check_choice(rule, "rule", self._chosen)]
        return self.path.relaxed(self.gammas[g]).at(self.lambdas[i])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the measure against lambda, with one standard error and the two choices marked."""
        marks = {
            f"lambda_{rule}: {self.path.df[i]} variables": i
            for rule, (_, i) in self._chosen.items()
        }
        curves = dict(zip(self.gammas, self.mean_errors, strict=True))
        return error_curves(
            self.lambdas, curves, self.gamma_min, self.std_error, marks, self._title, ax
        )

    @property
    def _title(self) -> str:
        squared = self.measure == "deviance" and "gaussian" in self.path.family
        return TITLES["mse" if squared else self.measure]

    def __repr__(self) -> str:
        names = ["lambda", "gamma", self.measure, "std_error", "df"]
        shown = [k for k in range(5) if k != 1 or self.gammas[0] < 1]
        folds = len(np.unique(self.fold_ids))
        lines = [
            f"{self._title} by {folds}-fold cross-validation over {len(self.lambdas)} lambdas",
            " " * 10 + "".join(f"{names[k]:>11}" for k in shown),
        ]
        for rule, (g, i) in self._chosen.items():
            values = self.lambdas[i], self.gammas[g], self.mean_errors[g, i], self.std_errors[g, i]
            cells = [*(f"{value:11.4g}" for value in values), f"{self.path.df[i]:11}"]
            lines.append(f"lambda_{rule}" + "".join(cells[k] for k in shown))
        return "\n".join(lines)


def _first(qualifies: Array) -> tuple[int, int]:
    """Return the position of the largest lambda that qualifies, after that of its largest gamma."""
    i = int(qualifies.any(axis=0).argmax())
    return int(np.flatnonzero(qualifies[:, i])[-1]), i
