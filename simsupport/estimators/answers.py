"""Reading the signs and the direction from anyone's fit or answer."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..table import Array, check_matrix, check_vector


class AmbiguousAnswerError(ValueError):
    """An answer has two readings, and the wrong one would give believable numbers."""


def read_answer(answer: Any, p: int) -> tuple[Array, Array]:
    """Return an answer's signs and its best estimate of the direction."""
    signs, direction = read_selection(answer, p)
    if signs.dtype == bool:
        raise ValueError(f"{type(answer).__name__} gives no signs_, nor one vector as coef_.")
    return signs, direction


def read_selection(answer: Any, p: int) -> tuple[Array, Array]:
    """Read an answer that need not have signs.

    For a mask, or for k directions, the first array is a mask. The second is (p,) or (p, k), and
    repeats the first if the answer gives no sizes.
    """
    if not hasattr(answer, "fit"):
        values = _numbers(answer.coef if hasattr(answer, "lam") else answer, p)  # a Solution
        return _signs(values), values
    found: list[Any] = [getattr(answer, name, None) for name in ("signs_", "direction_", "coef_")]
    if np.ndim(found[2]) == 2 and found[2].shape[1] == p:  # scikit-learn has a row per output
        found[2] = found[2].T
    signs, direction, coef = (None if value is None else _numbers(value, p) for value in found)
    if (
        signs is not None
        and direction is not None
        and direction.ndim == 1
        and hasattr(answer, "get_support")
    ):
        # Under an even link a selected column has no sign of its own, only one among the others.
        signs = np.where((signs == 0) & answer.get_support(), np.sign(direction), signs)
    if (chosen := signs if signs is not None else coef) is not None:
        return _signs(chosen), next(v for v in (direction, coef, signs) if v is not None)
    if hasattr(answer, "best_estimator_"):
        return read_selection(answer.best_estimator_, p)
    if hasattr(answer, "steps"):
        return _read_pipeline(answer, p)
    if hasattr(answer, "get_support"):
        return read_selection(answer.get_support(), p)
    raise ValueError(f"{type(answer).__name__} has neither signs_ nor coef_ after fit.")


def _signs(values: Array) -> Array:
    if values.ndim == 2:
        return np.any(values, axis=1)
    return values if values.dtype == bool else np.sign(values)


def _read_pipeline(pipeline: Any, p: int) -> tuple[Array, Array]:
    """Trace the last step's coefficients back to the columns of X, and to their units."""
    names = given = list(getattr(pipeline, "feature_names_in_", [f"x{j}" for j in range(p)]))
    for _, step in pipeline.steps[:-1]:
        with suppress(AttributeError):  # a step that does not say is taken to move no column
            names = step.get_feature_names_out(names)
    places = {name: j for j, name in enumerate(given)}
    # A ColumnTransformer puts its own names in front, as in "scale__x3".
    columns = [places.get(name, places.get(name.rpartition("__")[2], -1)) for name in names]
    if list(names) == given:  # even if names repeat
        columns = list(range(len(given)))
    if len(given) != p or -1 in columns or len(set(columns)) < len(columns):
        raise ValueError(
            "The pipeline's last step does not see the columns of X one by one, so its "
            "coefficients are not theirs. Use a function that returns one number per column."
        )
    signs, coef = read_selection(pipeline.steps[-1][1], len(columns))
    if (slopes := _slopes(pipeline, p, columns)) is None:
        coef = signs
    else:
        signs = signs if signs.dtype == bool else signs * np.sign(slopes)
        coef = signs if np.isin(coef, (-1, 0, 1)).all() else (coef.T * slopes).T
    all_signs, all_coef = (np.zeros((p, *part.shape[1:]), part.dtype) for part in (signs, coef))
    all_signs[columns], all_coef[columns] = signs, coef
    return all_signs, all_coef


def _slopes(pipeline: Any, p: int, columns: list[int]) -> Array | None:
    """Measure the factor by which the earlier steps scale each column; None if not linear."""
    if len(pipeline.steps) == 1:
        return np.ones(p)
    levels = np.array([-3.0, 0.0, 1.0, 1000.0])
    rows: Any = np.outer(levels, np.ones(p))
    if hasattr(pipeline, "feature_names_in_"):
        import pandas as pd

        rows = pd.DataFrame(rows, columns=pipeline.feature_names_in_)
    try:
        with warnings.catch_warnings(action="ignore"):
            out = check_matrix(pipeline[:-1].transform(rows), sparse=False)[0]
    except (TypeError, ValueError):  # a step such as a logarithm is not defined on these rows
        return None
    slopes = np.diff(out, axis=0) / np.diff(levels)[:, None]
    linear = out.shape[1] == len(columns) and np.allclose(slopes, slopes[-1], 1e-3, 0)
    return slopes[-1] if linear else None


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


def _numbers(values: Any, p: int) -> Array:
    """Return a mask, p numbers, or k directions as the columns of a matrix."""
    if isinstance(values, set | frozenset):
        if not values <= set(range(p)):
            raise ValueError(f"A set must hold the positions of columns, from 0 to {p - 1}.")
        return np.isin(np.arange(p), list(values))
    if not (np.iterable(values) or sp.issparse(values)) or isinstance(values, dict):
        what = "None" if values is None else f"a {type(values).__name__}"
        raise ValueError(f"The method returned {what}, not a vector of {p} coefficients or signs.")
    if isinstance(values, tuple) and any(map(np.iterable, values)):
        raise ValueError("The method returned several things. Return the coefficients alone.")
    if hasattr(values, "iloc") and len(values) == p:
        values = _in_column_order(values)
    values = np.asarray(values.toarray() if sp.issparse(values) else values)
    if values.shape in ((1, p), (p, 1)):
        values = values.ravel()
    if values.ndim == 2 and len(values) == p:
        return check_matrix(values, "The method's answer")[0]
    if values.ndim == 1 and len(values) < p and values.dtype.kind in "iu":
        raise ValueError(
            f"The method returned {len(values)} whole numbers for {p} columns. If they are the "
            "selected columns, return them as a set; if the best come first, as Ranking(order)."
        )
    vector = check_vector(values, "The method's answer", p, per="column")
    if _could_be_ranks(vector):
        raise AmbiguousAnswerError(
            f"The method returned the numbers {vector.min():g} to {vector.max():g} in some order, "
            "which may be columns or their ranks. Return Ranking(order) with the best column "
            "first, or Ranking(scores=...) with the largest score the best."
        )
    return values if values.dtype == bool else vector


def _could_be_ranks(vector: Array) -> bool:
    """Tell whether p numbers run from 0 or 1 towards p, as positions or tied ranks do."""
    p, top = len(vector), vector.max()
    if p < 3 or not max(2, p / 2) <= top <= p or vector.min() < 0:
        return False
    return not (np.count_nonzero(vector) < p - 1 or (vector % 0.5).any())
