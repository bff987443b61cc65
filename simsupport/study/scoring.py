"""The built-in metrics of one answer. One that the answer cannot support is left out."""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from ..estimators.answers import AmbiguousAnswerError, read_selection
from ..models.scenario import Scenario
from ..table import Array, check_matrix
from .ranking import Ranking

Row: TypeAlias = dict[str, float]


class Metric(NamedTuple):
    """A metric's label in figures and tables, and its range."""

    label: str
    low: float = -np.inf
    high: float = np.inf


METRICS = {
    "success": Metric("Exact signed recovery", 0, 1),
    "support": Metric("Exact support recovery", 0, 1),
    "true_positives": Metric("True positives", 0),
    "false_positives": Metric("False positives", 0),
    "fdr": Metric("False discovery rate", 0, 1),
    "f1": Metric("F1", 0, 1),
    "direction_error": Metric("Direction error", 0, 2**0.5),
    "prediction_error": Metric("Prediction error", 0, 1),
    "auc": Metric("AUC", 0, 1),
    "seconds": Metric("Seconds per fit", 0),
}

# The most true positives that a path or ranking reaches with at most so many false ones.
ALLOWANCES = (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
CURVE = {f"true_positives_at_{allowed}": allowed for allowed in ALLOWANCES}


class Form(IntEnum):
    """How much an answer shows. One answer can show less than its method is able to."""

    EMPTY = 0
    ONES = 1  # zeros and ones, where the true signs are all alike: a mask or signs, equally
    MASK = 2
    SIGNS = 3
    SIZES = 4


def unsupported(form: float) -> list[str]:
    """Name the metrics that mean nothing for a method whose fullest answer had this form."""
    sizes = ["direction_error", "prediction_error"] if Form.EMPTY < form < Form.SIZES else []
    return [*sizes, "success"] if form == Form.MASK else sizes


def score(answer: Any, scenario: Scenario) -> tuple[Row, Array]:
    """Score anything that a method may return; also give the numbers that were read from it."""
    if isinstance(answer, Ranking) or is_path(answer):
        models = read_models(answer, scenario)
        return models.curve(), models.steps
    signs, coef = read_selection(answer, scenario.p)
    if coef.ndim == 2 and coef.shape[1] > max(3, scenario.indices) and not hasattr(answer, "fit"):
        raise AmbiguousAnswerError(
            f"The method returned {coef.shape[1]} columns of coefficients, too many to be "
            "directions. If they are a path, pass the method as oracle(method)."
        )
    return score_selection(signs, coef, scenario), np.column_stack([signs, coef])


def score_selection(signs: Array, coef: Array, scenario: Scenario) -> Row:
    """Score one selection. The model does not fix the overall sign, so neither do the metrics."""
    s, direction = scenario.s, scenario.direction
    truth, selected = np.sign(direction), int(np.count_nonzero(signs))
    true = int(np.count_nonzero(signs[scenario.support]))
    row: Row = {
        "support": true == selected == s,
        "true_positives": true,
        "false_positives": selected - true,
        "fdr": (selected - true) / max(selected, 1),
        "f1": 2 * true / (selected + s) if selected + s else 1.0,
        "form": _form(signs, coef, truth),
    }
    if signs.dtype != bool:
        row["success"] = row["support"] and abs(signs @ truth) == s
    if s and coef.dtype != bool:
        beta = scenario.beta.reshape(scenario.p, -1)
        found = _basis(coef.reshape(scenario.p, -1))
        target = direction[:, None] if coef.ndim == 1 else _basis(beta)
        row["direction_error"] = _distance(found, target)
        row["prediction_error"] = _unexplained(found, beta, scenario)
    return row


def _form(signs: Array, coef: Array, truth: Array) -> Form:
    if coef.dtype == bool:
        return Form.MASK
    if coef.ndim == 2 or (coef != np.sign(coef)).any():
        return Form.SIZES
    if signs.min() < 0:
        return Form.SIGNS
    if not signs.any():
        return Form.EMPTY
    return Form.MASK if truth.min() < 0 < truth.max() else Form.ONES


def _basis(vectors: Array) -> Array:
    """Return an orthonormal basis for the columns, which is zero where they all are."""
    vectors = vectors[:, vectors.any(axis=0)]
    vectors = vectors / np.abs(vectors).max(axis=0)
    if vectors.shape[1] < 2:
        return vectors / np.linalg.norm(vectors, axis=0)
    _, sizes, right = np.linalg.svd(vectors, full_matrices=False)
    kept = sizes > 1e-10 * sizes[0]
    return vectors @ (right[kept].T / sizes[kept])


def _distance(found: Array, target: Array) -> float:
    """Return the root mean square distance between two bases, after the best rotation.

    A direction that either lacks counts as orthogonal, so an empty answer is the worst.
    """
    if found.shape[1] == target.shape[1] == 1:
        return float(min(np.linalg.norm(found - target), np.linalg.norm(found + target)))
    cosines = np.linalg.svd(found.T @ target, compute_uv=False)
    return max(2 - 2 * cosines.sum() / max(found.shape[1], target.shape[1]), 0.0) ** 0.5


def _unexplained(found: Array, beta: Array, scenario: Scenario) -> float:
    """Return the mean squared error of predicting a new row's index linearly from X @ found."""
    k = found.shape[1]
    gram = scenario.gram(np.hstack([found, beta]))
    inner, cross = gram[:k, :k], gram[:k, k:]
    weights = cross / inner if k == 1 and inner.item() > 0 else np.linalg.pinv(inner) @ cross
    return max(1 - float(np.sum(cross * weights)) / beta.shape[1], 0.0)


class Models(NamedTuple):
    """The L selections that a path or a ranking offers."""

    true: Array  # (L,): true positives
    false: Array  # (L,): false positives
    steps: Array  # (p,): when each column first enters
    coef: Any  # sparse (p, L), or None for a ranking
    scenario: Scenario

    def curve(self) -> Row:
        """Return the curve of true against false positives, and the AUC of the order of entry."""
        best = (self.true * (self.false <= np.array(ALLOWANCES)[:, None])).max(axis=1)
        row = dict(zip(CURVE, best, strict=True))
        signal = self.steps[self.scenario.support]
        nulls = np.sort(np.delete(self.steps, self.scenario.support))
        if pairs := len(signal) * len(nulls):
            ahead = sum(np.searchsorted(nulls, signal, side).sum() for side in ("left", "right"))
            row["auc"] = 1 - ahead / (2 * pairs)
        return row

    def best(self) -> int:
        """Pick the highest F1, then the fewest wrong columns and signs, then the best direction.

        Wrong columns alone would prefer selecting nothing wherever the problem is hard.
        """
        total = np.maximum(self.true + self.false + self.scenario.s, 1)
        keys = [-self.true / total, self.false - self.true]
        if self.coef is not None and self.coef.dtype != bool:
            direction = self.scenario.direction
            norms = np.sqrt((self.coef * self.coef).sum(axis=0))
            keys.append(-np.abs(np.sign(direction) @ self.coef.sign()))
            keys.append(-np.abs(direction @ self.coef) / np.where(norms, norms, 1.0))
        return int(np.lexsort(keys[::-1])[0])

    def column(self, position: int) -> Array:
        """Return one selection, as coefficients or a mask."""
        if self.coef is None:
            return self.steps < position
        return self.coef[:, [position]].toarray()[:, 0]


def is_path(answer: Any) -> bool:
    """Tell whether an answer is a `Path`, or anything else with ``lambdas`` and ``coef``."""
    return hasattr(answer, "lambdas") and hasattr(answer, "coef")


def read_models(answer: Any, scenario: Scenario) -> Models:
    """Read a `Path`, a (p, L) array or a `Ranking`."""
    p, matters = scenario.p, np.zeros(scenario.p)
    matters[scenario.support] = 1
    if isinstance(answer, Ranking):
        steps = answer.steps(p)
        true, false = (np.bincount(steps + 1, each).cumsum() for each in (matters, 1 - matters))
        return Models(true, false, steps, None, scenario)
    coef = answer
    if is_path(answer):
        several = isinstance(answer.coef, list)  # a matrix for each class
        coef = sum(abs(part) for part in answer.coef) != 0 if several else answer.coef
    shape: Any = getattr(coef, "shape", ())
    if len(shape) != 2 or shape[0] != p:
        what = f"an array of shape {shape}" if shape else f"a {type(answer).__name__}"
        raise ValueError(
            f"The method returned {what}. An oracle needs a Path, a Ranking, or an array with "
            f"{p} rows and a column for each setting."
        )
    mask = getattr(coef, "dtype", None) == np.dtype(bool)
    coef = sp.csc_array(check_matrix(coef, "The method's path")[0], dtype=bool if mask else float)
    active = coef != 0
    true, sizes = matters @ active, np.diff(active.indptr)
    steps = np.full(p, p + 1)
    np.minimum.at(steps, active.indices, sizes.repeat(sizes))  # its smallest model, in any order
    return Models(true, sizes - true, steps, coef, scenario)
