"""glmnet's automatic grid of lambdas, and its rules for ending early."""

from typing import NamedTuple

import numpy as np

from ..table import Array
from .problem import Problem

ENDED = "the grid ended"
_SHORTEST = 5  # points before any rule applies


class Grid(NamedTuple):
    """Geometric steps from lambda_max down to ``ratio`` times that."""

    length: int
    ratio: float
    max_df: int

    def lambdas(self, top: float) -> Array:
        """Return every point, from this lambda_max."""
        step = self.ratio ** (1 / max(self.length - 1, 1))
        return top * step ** np.arange(self.length if top > 0 else 1)

    def stop(
        self, problem: Problem, dev_ratio: Array, df: Array, convex: Array
    ) -> tuple[int, str] | None:
        """Return how many points to keep and why, if a rule ends the path within these.

        ``convex`` is the deviance ratio before any refinement: SCAD and MCP have level stretches.
        """
        family = problem.family
        rules = {
            "more than max_df variables were active": df > self.max_df,
            "the deviance stopped falling": family.stalled(convex) & problem.net.may_stall,
            f"the fit explained over {family.enough:.1%} of the deviance": dev_ratio
            > family.enough,
        }
        first = min(_SHORTEST, self.length) - 1
        met = np.array(list(rules.values()))[:, first:]
        if not met.any():
            return None
        last = int(met.any(axis=0).argmax())
        return first + last + 1, list(rules)[met[:, last].argmax()]
