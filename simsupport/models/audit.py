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
    count = int(np.clip(10**8 // p, 200, 20_000))
    batch = int(np.clip(10**7 // p, 1, count))
    first, again, other = (
        scenario.sample_predictors(min(batch, 32), generator(seed)) for seed in (0, 0, 1)
    )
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

    sums = {
        "the sum of the columns": np.ones(p),
        "a random sum of the columns": generator(3).choice([-1.0, 1.0], p),
    }
    indices = scenario.beta.reshape(p, -1).T if scenario.s else ()
    probes = [*(("the index", beta) for beta in indices), *sums.items()]
    matrix, seeds = (
        np.column_stack([weights for _, weights in probes]),
        range(4, 4 + count // batch),
    )
    sample = np.vstack([scenario.sample_predictors(batch, generator(i)) @ matrix for i in seeds])
    count = len(sample)
    for (what, weights), values in zip(probes, sample.T, strict=True):
        mean, variance = np.sum(design.mean * weights), scenario.gram(weights[:, None]).item()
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
