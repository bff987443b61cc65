"""Two classes, with one linear predictor: the log-odds of the second."""

from typing import Any

import numpy as np

from ...table import Array
from ...table.outcomes import Outcome, check_classes
from ..exact.certificate import Terms
from ..fits import Fits
from .base import Curvature
from .exponential import exp
from .multinomial import Multinomial


class Binomial(Multinomial):
    """The logistic loss."""

    name, title = "binomial", "Logistic"
    measures = (*Multinomial.measures, "auc")
    several = False

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take two labels, or two columns of counts."""
        outcome = check_classes(y, n)
        if len(outcome.values) > 2:
            raise ValueError(
                f"y has {len(outcome.values)} classes, and family='binomial' takes two. Use "
                "family='multinomial', or for proportions the two columns [1 - y, y]."
            )
        return outcome

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the probability of the second class."""
        odds = exp(link)
        return np.divide(odds, odds + 1, out=odds)

    @classmethod
    def shares(cls, link: Array) -> Array:
        """Return the probabilities of both classes."""
        return cls.mean(np.concatenate([-link, link], axis=-2))

    def loss(self, link: Array) -> Array:
        """Return the mean of minus the log of each row's probability."""
        totals = np.log(1 + exp(-np.abs(link))) + np.maximum(link, 0)
        return totals[:, 0] @ self.weights - link[:, 0] @ self._weighted[1]

    def curvature(self, link: Array) -> Curvature:
        """Return the variance of one draw."""
        odds = exp(link)
        return Curvature(self.weights * (odds / (1 + odds) ** 2 + 1e-14))

    def fortran_outcome(self) -> dict[str, Any]:
        """Return weighted counts, of the second class first, and the offset."""
        given = super().fortran_outcome()
        return given | {"y": given["y"][:, ::-1]}

    def canonical(self, fits: Fits, terms: Terms) -> Fits:
        """Return the fits, which have only one description."""
        return fits

    @staticmethod
    def _link(logs: Array) -> Array:
        return np.diff(logs)[:, None]
