"""Reading the signs and the direction from anyone's fit or answer."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..table import Array, check_vector


def read_answer(answer: Any, p: int) -> tuple[Array, Array]:
    """Return an answer's signs and its best estimate of the direction."""
    if not hasattr(answer, "fit"):
        vector = _vector(answer, p)
        return np.sign(vector), vector
    found = [getattr(answer, name, None) for name in ("signs_", "direction_", "coef_")]
    signs, direction, coef = (None if value is None else _vector(value, p) for value in found)
    if (chosen := signs if signs is not None else coef) is not None:
        return np.sign(chosen), next(v for v in (direction, coef, signs) if v is not None)
    if hasattr(answer, "best_estimator_"):
        return read_answer(answer.best_estimator_, p)
    if hasattr(answer, "steps"):
        return _read_pipeline(answer, p)
    raise ValueError(f"{type(answer).__name__} has neither signs_ nor coef_ after fit.")


def _read_pipeline(pipeline: Any, p: int) -> tuple[Array, Array]:
    """Trace the last step's coefficients back to the columns of X, by name."""
    names = given = list(getattr(pipeline, "feature_names_in_", [f"x{j}" for j in range(p)]))
    for _, step in pipeline.steps[:-1]:
        with suppress(AttributeError):  # a step that does not say is taken to move no column
            names = step.get_feature_names_out(names)
    places = {name: j for j, name in enumerate(given)}
    # A ColumnTransformer puts its own names in front, as in "scale__x3".
    columns = [places.get(name, places.get(name.rpartition("__")[2], -1)) for name in names]
    if len(given) != p or -1 in columns or len(set(columns)) < len(columns):
        raise ValueError(
            "The pipeline's last step does not see the columns of X one by one, so its "
            "coefficients are not theirs. Use a function that returns one number per column."
        )
    signs, coef = np.zeros((2, p))
    signs[columns], coef[columns] = read_answer(pipeline.steps[-1][1], len(columns))
    return signs, coef


def _in_column_order(series: Any) -> Any:
    """Sort by labels such as 0, 1, 2 or "x1", "x2", "x3", the only ones that tell a position."""
    labels = [re.fullmatch(r"(\D*)(\d+)", str(label)) for label in series.index]
    numbers = [int(label[2]) for label in labels if label]
    if len(set(numbers)) < len(series) or len({label[1] for label in labels if label}) > 1:
        raise ValueError(
            "The method returned a Series whose labels do not number the columns. "
            "Return an array in the order of the columns of X."
        )
    return series.iloc[np.argsort(numbers)]


def _vector(values: Any, p: int) -> Array:
    if not (np.iterable(values) or sp.issparse(values)) or isinstance(values, dict | set):
        what = "None" if values is None else f"a {type(values).__name__}"
        raise ValueError(f"The method returned {what}, not a vector of {p} coefficients or signs.")
    if isinstance(values, tuple) and any(map(np.iterable, values)):
        raise ValueError("The method returned several things. Return the coefficients alone.")
    if hasattr(values, "iloc") and len(values) == p:
        values = _in_column_order(values)
    values = np.asarray(values.toarray() if sp.issparse(values) else values)
    if values.dtype == bool:
        raise ValueError("The method returned a mask. Signed recovery needs coefficients or signs.")
    if values.shape == (1, p):
        values = values[0]
    return check_vector(values, "The method's answer", p, per="column")
