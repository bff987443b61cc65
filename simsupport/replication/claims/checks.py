"""The tests that decide claims, each with a tolerance set by its Monte Carlo error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from ...table import Array

# The chance of a wrong outcome allowed to each experiment and to each control.
ALPHA = 5e-5

# "With high probability", where the paper gives no figure.
HIGH = 0.9

# A quantity said to be bounded may grow by this factor over the sizes tried.
DRIFT = 1.25


@dataclass(frozen=True, eq=False)
class Check:
    """Measurements that must all stay on one side of their limits.

    Attributes
    ----------
    x, y, limit : ndarray of shape (m,)
        Where each measurement was made, its value, and its limit (NaN if it is only plotted).
    axis, measure : str
        What x and y are.
    at_least : bool
        Whether the limits are floors and not ceilings.
    log : str
        The axes, "x", "y" or "xy", that are best drawn on a log scale.
    vacuous : bool
        Whether the statement promises nothing at the size tried.
    note : str
        How tight the statement is.
    """

    x: Array
    y: Array
    limit: Array
    axis: str
    measure: str
    at_least: bool = False
    log: str = ""
    vacuous: bool = False
    note: str = ""

    @property
    def statistic(self) -> float:
        """The measurement that is nearest to its limit, or furthest beyond it."""
        return float(self.y[self._worst])

    @property
    def threshold(self) -> float:
        """The limit of that measurement."""
        return float(self.limit[self._worst])

    @property
    def passed(self) -> bool:
        """Whether every measurement is within its limit."""
        return bool(self._excess[self._worst] <= 0)

    @property
    def relation(self) -> str:
        """The sign that belongs between the statistic and the threshold."""
        return (("<", "≥") if self.at_least else (">", "≤"))[self.passed]

    @property
    def _excess(self) -> Array:
        excess = self.limit - self.y if self.at_least else self.y - self.limit
        return np.where(np.isnan(self.limit), -np.inf, excess)

    @property
    def _worst(self) -> int:
        return int(np.argmax(self._excess))  # a NaN measurement comes first, and fails


def within(x: Any, y: Any, limit: Any, axis: str, measure: str, **options: Any) -> Check:
    """Compare values with their limits as they stand; ``options`` are fields of `Check`."""
    y = np.asarray(y, dtype=float)
    if not y.size or np.isnan(limit).all():
        raise ValueError("A check needs at least one measurement with a limit.")
    return Check(np.asarray(x), y, np.full(y.shape, limit, dtype=float), axis, measure, **options)


def exact(x: Any, errors: Any, axis: str, tolerance: float = 1e-8) -> Check:
    """Require that an identity's errors are those of rounding."""
    return within(x, np.abs(errors), tolerance, axis, "error", log="y")


def equal(
    pairs: Mapping[str, tuple[Any, Any]], axis: str = "quantity", tolerance: float = 1e-8
) -> Check:
    """Require that each named pair of numbers, or of arrays, agrees to rounding."""
    errors = [np.max(np.abs(np.subtract(a, b))) / np.max(np.abs(b)) for a, b in pairs.values()]
    return exact(list(pairs), errors, axis, tolerance)


def centred(x: Any, terms: Array, axis: str) -> Check:
    """Require that every column of independent ``terms`` has mean zero (Bonferroni z-tests)."""
    z = terms.mean(axis=0) / stats.sem(terms, axis=0)
    return within(x, abs(z), stats.norm.isf(ALPHA / 2 / len(z)), axis, "absolute z-score")


def normal(values: Any) -> Check:
    """Require that independent values are standard normal (Dvoretzky-Kiefer-Wolfowitz band)."""
    values, grid = np.ravel(values), np.linspace(-3, 3, 25)
    gap = abs((values[:, None] <= grid).mean(axis=0) - stats.norm.cdf(grid))
    band = np.sqrt(np.log(2 / ALPHA) / (2 * len(values)))
    return within(grid, gap, band, "value", "distance from the normal law")


def rare(ratios: Any, risk: float) -> Check:
    """Require that a quantity over its bound exceeds 1 with probability at most ``risk``."""
    ratios, multiples = np.asarray(ratios), 2 ** np.linspace(-3, 3, 25)
    share = (~(ratios[:, None] <= multiples)).mean(axis=0)
    allowed = stats.binom.isf(ALPHA, len(ratios), min(risk, 1)) / len(ratios)
    return within(
        multiples,
        share,
        np.where(multiples >= 1, allowed, np.nan),
        "multiple of the bound",
        "exceedance rate",
        log="x",
        vacuous=risk >= 1,
        note=f"The median run reaches {np.median(ratios):.0%} of the bound, "
        f"which is allowed to fail with probability {risk:.2g}.",
    )


def often(
    x: Any,
    rates: Any,
    trials: int,
    *,
    last: bool = False,
    level: Any = HIGH,
    axis: str = "rescaled sample size",
    measure: str = "recovery rate",
) -> Check:
    """Require that an event has probability ``level`` or more at each x, or the last only."""
    tested = np.arange(len(x)) >= last * (len(x) - 1)
    floor = stats.binom.ppf(ALPHA / tested.sum(), trials, level) / trials
    limit = np.where(tested, floor, np.nan)
    log, vacuous = "" if isinstance(x[0], str) else "x", np.min(level) <= 0
    return within(x, rates, limit, axis, measure, at_least=True, log=log, vacuous=vacuous)


def bounded(sizes: Sequence[int], values: Any, axis: str) -> Check:
    """Require that positive values, a row for each size, do not grow beyond the first row's.

    The unknown constant of a rate is frozen at the smallest size. Rows are compared by their
    geometric means, with a t-test of the growth against `DRIFT`.
    """
    logs = np.log(values)
    mean, error = logs.mean(axis=1), stats.sem(logs, axis=1)
    t = stats.t.isf(ALPHA / (len(sizes) - 1), logs.shape[1] - 1)
    limit = DRIFT * np.exp(t * np.hypot(error, error[0]))
    limit[0] = np.nan
    note = f"At the smallest size the quantity is {np.exp(mean[0]):.2g} times its claimed rate."
    return within(sizes, np.exp(mean - mean[0]), limit, axis, "growth factor", log="xy", note=note)


def positive(x: Any, terms: Any, axis: str, measure: str) -> Check:
    """Require that each row of independent ``terms`` has a mean significantly above zero."""
    terms = np.asarray(terms, dtype=float)
    floor = stats.t.isf(ALPHA, terms.shape[1] - 1) * stats.sem(terms, axis=1)
    # A row of zeros has no spread, and must still fail.
    return within(x, terms.mean(axis=1), np.maximum(floor, 1e-9), axis, measure, at_least=True)


def alike(x: Any, rates: Array, trials: int, allowance: float, axis: str) -> Check:
    """Require that the probabilities behind each row of rates span at most ``allowance``."""
    pairs = rates.size * (rates.shape[1] - 1)
    noise = stats.norm.isf(ALPHA / pairs) * np.sqrt(0.5 / trials)
    return within(x, np.ptp(rates, axis=1), allowance + noise, axis, "spread of recovery rates")


def standard(groups: Mapping[str, Any], axis: str) -> Check:
    """Require that each group of independent z-scores has a root mean square near 1 (χ²)."""
    sizes = np.array([len(z) for z in groups.values()])
    limit = np.sqrt(stats.chi2.isf(ALPHA / len(sizes), sizes) / sizes)
    rms = [np.sqrt(np.mean(np.square(z))) for z in groups.values()]
    return within(list(groups), rms, limit, axis, "RMS z-score")
