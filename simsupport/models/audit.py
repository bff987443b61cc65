"""Checking that a user's design draws what it says, since the signal's strength rests on that."""

from typing import TYPE_CHECKING

import numpy as np

from ..table import Array
from .randomness import generator

if TYPE_CHECKING:
    from .scenario import Scenario

_ERRORS = 6.0  # standard errors; heavy tails make the usual 4 refuse designs that are right
_WAY_OUT = "or use Rows(X) with a large sample X from it, which measures both"


def audit_design(scenario: "Scenario") -> None:
    """Refuse a design that does not follow its seed, or whose stated moments a sample refutes."""
    design, p = scenario.design, scenario.p
    name = f"The design {type(design).__name__}"
    first, again, other = (scenario.sample_predictors(32, generator(seed)) for seed in (0, 0, 1))
    if not np.array_equal(first, again):
        raise ValueError(
            f"{name} gave different rows from one seed, so it uses a generator of its own. "
            "Draw from the rng that sample is given."
        )
    if np.array_equal(first, other):
        raise ValueError(
            f"{name} gave the same rows from two seeds. Draw from the rng that sample is given; "
            "for a fixed table use Rows(X)."
        )

    count = int(np.clip(10**7 // p, 200, 20_000))
    X = scenario.sample_predictors(count, generator(2))
    sums = {
        "the sum of the columns": np.ones(p),
        "a random sum of the columns": generator(3).choice([-1.0, 1.0], p),
    }
    indices = scenario.beta.reshape(p, -1).T if scenario.s else ()
    for what, weights in [*(("the index", beta) for beta in indices), *sums.items()]:
        mean, variance = np.sum(design.mean * weights), scenario.gram(weights[:, None]).item()
        values = X @ weights
        if _refutes(values, mean):
            raise ValueError(
                f"{name} implies that {what} has mean {mean:.3g}, but {count:,} of its rows give "
                f"{values.mean():.3g}. Set its attribute mean, {_WAY_OUT}."
            )
        if _refutes((values - mean) ** 2, variance):
            raise ValueError(
                f"{name} implies that {what} has variance {variance:.3g}, but {count:,} of its "
                f"rows give {values.var():.3g}. Write its covariance(rows, columns), {_WAY_OUT}."
            )


def _refutes(values: Array, mean: float) -> bool:
    return not abs(values.mean() - mean) <= _ERRORS * values.std() / len(values) ** 0.5 + 1e-9
