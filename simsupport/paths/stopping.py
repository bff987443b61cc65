"""glmnet's rules for ending an automatic path."""

from typing import NamedTuple

from ..compiled import kernel
from ..table import Array

REASONS = (
    "the grid ended",
    "more than max_df variables were active",
    "the deviance stopped falling",
    "the fit explained over 99.9% of the deviance",
)


class Rule(NamedTuple):
    """When to stop: the first position that may end the path, and the limits.

    Squared loss measures the gain in deviance ratio ``relative`` to that ratio; logistic does not.
    """

    first: int
    max_df: int
    relative: bool


NEVER = Rule(2**62, 0, True)


@kernel
def stop_code(rule: Rule, dev_ratio: Array, previous: float, df: Array) -> tuple[int, int]:
    """Return how many points the rule keeps, and the index in ``REASONS`` of why."""
    for i in range(max(rule.first, 0), len(df)):
        gain = dev_ratio[i] - (dev_ratio[i - 1] if i else previous)
        if df[i] > rule.max_df:
            return i + 1, 1
        if gain < 1e-5 * (dev_ratio[i] if rule.relative else 1.0):
            return i + 1, 2
        if dev_ratio[i] > 0.999:
            return i + 1, 3
    return len(df), 0
