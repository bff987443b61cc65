"""What the engine asks of a method, and how a function or an estimator answers."""

import copy
import inspect
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..estimators.answers import read_selection
from ..models.reduced import Batch, ReducedSampler
from ..models.scenario import Draw, Scenario
from ..table import Array
from .scoring import Row, read_models, score, score_selection
from .sweeps import sweep


class Attempt(NamedTuple):
    """A method's built-in metrics on one draw."""

    row: Row
    numbers: Any  # what the metrics were read from, which shows if the method has changed
    answer: Any = None  # for a user's metrics; None if there is no answer to give them


class Method(ABC):
    """The one protocol of everything that `compare` runs."""

    @property
    def knows_truth(self) -> bool:
        """Whether it is tuned with knowledge that a real analysis would not have."""
        return True

    @property
    def random(self) -> bool:
        """Whether it may draw from a generator that it was not given."""
        return True

    @property
    def reducible(self) -> bool:
        """Whether `intervals` can stand in for `attempt`."""
        return False

    def resolve(self, scenario: Scenario) -> "Method":
        """Fill in whatever depends on the scenario, or refuse it."""
        return self

    @abstractmethod
    def using(self, **changes: Any) -> "Method":
        """Return a variant with other parameters."""

    @abstractmethod
    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Run on full data. ``shared`` keeps work on X for other methods and scenarios."""

    def intervals(
        self, sampler: ReducedSampler, batch: Batch, rows: Array
    ) -> tuple[Array, dict[int, Exception]]:
        """Return the recovery interval of some rows of a batch, and the errors of any of them."""
        raise NotImplementedError


class Fitted(Method):
    """A function of (X, y), or a scikit-learn estimator."""

    def __init__(self, method: Any, name: str = "The method") -> None:
        if isinstance(method, type):
            raise ValueError(f"{name} is a class. Pass an instance: {method.__name__}().")
        if not (hasattr(method, "fit") or callable(method)):
            raise ValueError(
                f"{name} must be an oracle, an estimator or a function of (X, y), not {method!r}."
            )
        self.method, self._asks = method, _requests(method)

    @property
    def knows_truth(self) -> bool:
        """Whether it asks for the true s."""
        return "s" in self._asks

    def using(self, **changes: Any) -> "Fitted":
        """Return a variant with other parameters."""
        if hasattr(self.method, "fit"):
            return Fitted(copy.deepcopy(self.method).set_params(**changes))
        try:
            inspect.signature(self.method).bind_partial(None, None, **changes)
        except TypeError as error:
            raise ValueError(f"The method cannot take {', '.join(changes)}: {error}.") from None
        return Fitted(partial(self.method, **changes))

    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Fit, and score the answer."""
        answer, seconds = self.fit(draw)
        row, numbers = score(answer, draw.scenario)
        return Attempt(row | {"seconds": seconds}, numbers, answer)

    def fit(self, draw: Draw) -> tuple[Any, float]:
        """Return the answer on a copy of the data, and the time that it took."""
        call: Callable[..., Any] = self.method
        extras: dict[str, Any] = {"s": draw.scenario.s} if "s" in self._asks else {}
        if "rng" in self._asks:
            extras["rng"] = np.random.default_rng([draw.seed, 1])
        if estimator := hasattr(self.method, "fit"):
            clone = _seeded_clone(self.method, draw.seed)
            call = clone.fit
        X, y, start = draw.X.copy(), draw.y.copy(), time.perf_counter()
        answer = call(X, y, **extras)
        return clone if estimator else answer, time.perf_counter() - start


class BestOnPath(Method):
    """A function that returns many selections, scored on the best of them."""

    def __init__(self, path: Fitted) -> None:
        self.path = path

    def using(self, **changes: Any) -> "BestOnPath":
        """Return a variant with other parameters."""
        return BestOnPath(self.path.using(**changes))

    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Fit the path, and score its best column."""
        path, seconds = self.path.fit(draw)
        models = read_models(path, draw.scenario)
        best = models.column(models.best())
        row = score_selection(*read_selection(best, len(best)), draw.scenario) | models.curve()
        return Attempt(row | {"seconds": seconds}, [best, models.steps], best)


class BestOnGrid(Method):
    """Variants of one method, scored on the best of their answers."""

    def __init__(self, variants: list[Fitted]) -> None:
        self.variants = variants

    def using(self, **changes: Any) -> "BestOnGrid":
        """Return a variant with other parameters."""
        return BestOnGrid([variant.using(**changes) for variant in self.variants])

    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Fit every variant, and score the best."""
        answers, seconds = zip(*(variant.fit(draw) for variant in self.variants), strict=True)
        read = [read_selection(answer, draw.scenario.p) for answer in answers]
        path = np.column_stack([s * np.abs(c) if c.ndim == 1 else s for s, c in read])
        models = read_models(path, draw.scenario)
        best = models.best()
        row = score_selection(*read[best], draw.scenario) | models.curve()
        return Attempt(row | {"seconds": sum(seconds)}, path, answers[best])


def oracle(method: Any, /, **grid: Any) -> Method:
    """Tune anyone's method with knowledge of the truth, as `oracle_lasso` tunes the LASSO.

    In each replicate it takes the selection with the highest F1, and among equals the fewest wrong
    columns, the fewest wrong signs and the best direction. Every metric is that selection's.

    Parameters
    ----------
    method : function or estimator
        Without ``grid``, a function of ``(X, y)`` that returns a `Path`, a `Ranking`, or a (p, L)
        array with a column for each setting. With it, any method that makes one selection.
    **grid : list
        Parameters of the method, and the values to choose among.

    Examples
    --------
    >>> methods = {
    ...     "LASSO": oracle(lasso_path),
    ...     "screen": oracle(CovarianceScreen(), n_variables=[2, 3, 4]),
    ... }
    >>> compare(methods, Scenario(20, 3), n=200, replicates=5).table.f1.tolist()
    [1.0, 1.0]
    """
    fitted = Fitted(method)
    if grid:
        return BestOnGrid([fitted.using(**each) for each in sweep(method, **grid).settings()])
    if hasattr(method, "fit"):
        raise ValueError("An estimator needs values to choose among: oracle(Lasso(), alpha=[...]).")
    return BestOnPath(fitted)


def as_method(method: Any, name: str) -> Method:
    """Return anything that `compare` accepts under the one protocol."""
    return method if isinstance(method, Method) else Fitted(method, f"Method {name!r}")


def _requests(method: Any) -> set[str]:
    """Find which of ``rng`` and ``s`` a function leaves for the study to supply."""
    try:
        given = {} if hasattr(method, "fit") else inspect.signature(method).parameters
    except ValueError:  # compiled functions need not have a signature
        return set()
    unset = {name for name, each in given.items() if each.default is each.empty}
    optional = {name for name, each in given.items() if each.default is None}
    return (unset & {"rng", "s"}) | (optional & {"rng"})


def _seeded_clone(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    estimator = clone(estimator, safe=False)
    for name, value in estimator.get_params().items() if hasattr(estimator, "get_params") else ():
        if name.split("__")[-1] == "random_state" and value is None:
            estimator.set_params(**{name: seed % 2**32})
            seed += 1
    return estimator
