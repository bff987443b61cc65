"""Effects, and the columns that could carry each, read from draws of the support."""

from typing import NamedTuple

import numpy as np

from ...table import Array
from .posterior import Posterior

CREDIBLE = 0.95  # the convention in fine-mapping
_ALIKE = 0.5  # the least correlation within a set, as in susieR; a looser set names nothing useful
# Draws apart that each column is credited with. Among hundreds of near copies each is drawn once or
# twice, and one draw beside a member must not rule it out.
_PRESUMED = 2
_RATHER = 1.5  # times as readily; a separate effect is at 1, and near copies at about 1 / RARITY
_FAINT, _PATIENCE = 0.01, 10  # stop once this many columns less likely than that have led nowhere


class Effect(NamedTuple):
    """Variables that stand in for one another, likeliest first, and the chance that one is real."""

    variables: Array
    probability: float


def leads(effects: list[Effect]) -> Array:
    """Return the likeliest variable of each effect."""
    return np.array([effect.variables[0] for effect in effects], dtype=np.intp)


def find_effects(posterior: Posterior) -> list[Effect]:
    """Return disjoint groups that more likely than not hold a variable of the support."""
    inclusion = np.round(posterior.inclusion[posterior.pool], 9)
    left, tried, effects, failures = inclusion > 0, inclusion == 0, [], 0
    for lead in np.argsort(-inclusion, kind="stable"):
        if tried[lead]:
            continue
        if inclusion[lead] <= 0.5 and posterior.draws[:, left].any(axis=1).mean() < 0.5:
            break  # not even all that is left would make an effect
        members, probability = _grow(posterior, inclusion, lead, left)
        tried[members] = True
        if probability > 0.5:
            left[members] = False
            effects.append(Effect(posterior.pool[members], probability))
        elif (failures := failures + (inclusion[lead] < _FAINT)) == _PATIENCE:
            break
    return effects


def _grow(
    posterior: Posterior, inclusion: Array, lead: int, left: Array
) -> tuple[list[int], float]:
    """Add to a column the stand-in that helps most, until their probability is 0.95.

    If it cannot be, return the first group that passed 0.5. A stand-in is correlated with every
    member. It is mostly drawn when no member is or, failing any such, is drawn more readily then.
    The draws say how likely it is that the group or any stand-in is real; the inclusion
    probabilities, which are smoother, say how that divides among them.
    """
    members, probability, likely = [lead], float(inclusion[lead]), None
    others, hit, held = np.flatnonzero(left), posterior.draws[:, lead], probability
    while probability < CREDIBLE:
        alike = posterior.correlation(members[-1])[others] >= _ALIKE
        others = others[alike & (others != members[-1])]
        draws = posterior.draws[:, others]
        beside, alone = draws[hit].sum(axis=0), draws[~hit].sum(axis=0)
        apart = 1 - beside / (beside + alone + _PRESUMED)
        gains = inclusion[others] * apart * (apart >= 0.5)
        if len(members) > 1:
            probability = (
                np.mean(hit | draws[:, gains > 0].any(axis=1)) * held / (held + gains.sum())
            )
        if likely is None and probability > 0.5:
            likely = members.copy(), float(probability)
        if not gains.any():
            readily = alone * hit.sum() > _RATHER * beside * np.sum(~hit)
            gains = inclusion[others] * np.mean(~hit) * readily
        reach = np.mean(hit | draws.any(axis=1))
        if probability >= CREDIBLE or reach < (CREDIBLE if likely else 0.5) or not gains.any():
            break
        best = gains.argmax()
        members.append(others[best])
        held, hit = held + gains[best], hit | draws[:, best]
    return likely if likely and probability < CREDIBLE else (members, float(probability))


def within_fdr(inclusion: Array, rate: float) -> Array:
    """Return the most columns whose mean chance of being false is at most ``rate``."""
    order = np.argsort(-inclusion, kind="stable")
    order = order[inclusion[order] > 0]
    return order[np.cumsum(1 - inclusion[order]) <= rate * np.arange(1, len(order) + 1)]
