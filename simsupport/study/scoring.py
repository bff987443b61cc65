"""Run a user's method on one data set and score its answer."""

import inspect
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..estimators.answers import read_answer
from ..models.scenario import Scenario
from ..table import Array

METRICS = ("success", "true_positives", "false_positives", "fdr", "direction_error", "seconds")


def check_method(method: Any, name: str) -> None:
    """Refuse what is neither an estimator nor a function."""
    if isinstance(method, type):
        raise ValueError(f"Method {name!r} is a class. Pass an instance: {method.__name__}().")
    if not (hasattr(method, "fit") or callable(method)):
        raise ValueError(
            f"Method {name!r} must be an oracle, an estimator or a function of (X, y), "
            f"not {method!r}."
        )


def fit(method: Any, X: Array, y: Array, seed: int) -> Any:
    """Run a method with every source of randomness that we can reach set from ``seed``."""
    seed %= 2**32
    np.random.seed(seed)  # noqa: NPY002 (for methods that use the global generator)
    random.seed(seed)
    if not hasattr(method, "fit"):
        if _takes_rng(method):
            return method(X, y, rng=np.random.default_rng(seed))
        return method(X, y)
    from sklearn.base import clone

    estimator = clone(method, safe=False)
    for name, value in estimator.get_params().items() if hasattr(method, "get_params") else ():
        if name.split("__")[-1] == "random_state" and value is None:
            estimator.set_params(**{name: seed})
    estimator.fit(X, y)
    return estimator


def _takes_rng(function: Any) -> bool:
    try:
        parameter = inspect.signature(function).parameters.get("rng")
    except ValueError:  # compiled functions need not have a signature
        return False
    return parameter is not None and parameter.default in (None, parameter.empty)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Undo the seeding that `fit` does."""
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


def score(answer: Any, scenario: Scenario) -> list[float]:
    """Return every metric but the time, for coefficients, signs or a fitted estimator."""
    signs, coef = read_answer(answer, scenario.p)
    truth, direction = scenario.signs, scenario.direction
    if not scenario.oriented and coef @ direction < 0:
        truth, direction = -truth, -direction
    found, false = float(np.abs(signs[truth != 0]).sum()), float(np.abs(signs[truth == 0]).sum())
    if coef.any():
        coef = coef / np.abs(coef).max()
        coef /= np.linalg.norm(coef)
    error = float(np.linalg.norm(coef - direction))
    return [float(np.array_equal(signs, truth)), found, false, false / max(1, found + false), error]
