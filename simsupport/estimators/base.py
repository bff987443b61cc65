"""What every selector shares: checked input, named results and one sign convention."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..table import (
    Array,
    Data,
    Matrix,
    Names,
    check_aligned,
    check_column_order,
    check_matrix,
    check_weights,
    check_xy,
    label,
)
from ..table.frames import frame_as_array, select_columns
from ..table.names import column_names, is_pandas
from .transforms import CenteredECDF


class Selector(SelectorMixin, BaseEstimator):
    """A scikit-learn feature selector that also gives each variable a sign.

    A subclass's ``fit`` starts with ``_check_fit`` and sets ``signs_``, of shape (p,) and in
    {-1, 0, 1}. ``get_support``, ``get_feature_names_out`` and ``transform`` follow from it.
    """

    signs_: Array
    _names: Names
    _compact = False  # whether the subclass can use an int8 or float32 X as it is

    def _check_fit(self, X: Any, y: Any, *, sparse: bool = True, min_rows: int = 3) -> Data:
        """Check the training data and record the number and names of its columns."""
        data = check_xy(X, y, sparse=sparse, compact=self._compact)
        if len(data.y) < min_rows:
            raise ValueError(
                f"{type(self).__name__} needs at least {min_rows} rows, "
                f"but X has {len(data.y)} sample(s)."
            )
        if data.y.min() == data.y.max():
            raise ValueError("y is constant, so no variable can explain it.")
        self._record_columns(data.X.shape[1], data.names)
        return data

    def _record_columns(self, p: int, names: Names) -> None:
        """Remember the number of columns and their names, for results and for new rows."""
        record_columns(self, p, names)

    def _check_weighted(
        self, X: Any, y: Any, sample_weight: Any, min_rows: int = 3
    ) -> tuple[Data, Array | None]:
        """Do the same with row weights, which come back with mean one."""
        data = self._check_fit(X, y, min_rows=min_rows)
        check_aligned(X, sample_weight, "sample_weight")
        check_aligned(y, sample_weight, "sample_weight", "y")
        weights = check_weights(sample_weight, len(data.y), "sample_weight")
        if weights is not None and np.ptp(data.y[weights > 0]) == 0:
            raise ValueError(
                "y is constant where sample_weight is not zero, so no variable can explain it."
            )
        return data, weights

    def _check_predict(self, X: Any) -> Matrix:
        """Check new rows against the columns seen by ``fit``."""
        check_is_fitted(self, "signs_")
        return check_new_rows(self, X, compact=self._compact)

    def transform(self, X: Any) -> Any:
        """Return the selected columns of X: as an array, unless ``set_output`` says otherwise."""
        if (names := column_names(X)) is None:
            return super().transform(X)
        kept = self.get_support(indices=True)
        check_columns(self, len(names), names)
        if not len(kept):
            warnings.warn("No features were selected.", stacklevel=3)
        part, chosen = select_columns(X, kept), getattr(self, "_sklearn_output_config", {})
        if is_pandas(X) and chosen.get("transform", get_config()["transform_output"]) == "pandas":
            return part
        return self._as_array(part) if len(kept) else np.empty((len(X), 0))

    def _as_array(self, table: Any) -> Array:
        """Return the selected columns of a table as ``transform`` gives them."""
        gaps = self.__sklearn_tags__().input_tags.allow_nan
        checked = check_matrix(table, compact=True, gaps=gaps)[0]
        if sp.issparse(checked):
            return checked.tocsr()
        array = frame_as_array(table, "X")  # whole numbers keep their type
        return np.array(checked if array.dtype == object else array)

    def _label(self, columns: Iterable[int]) -> list[Hashable]:
        """Return the names of these columns, or their positions if X had no names."""
        return label(columns, self._names)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "signs_")
        return self.signs_ != 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def record_columns(estimator: BaseEstimator, p: int, names: Names) -> None:
    """Set ``n_features_in_``, and ``feature_names_in_`` if every name is text.

    scikit-learn's own bookkeeping takes repeated names and pyarrow tables in some versions only.
    """
    estimator.n_features_in_, estimator._names = p, names
    if names and all(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.array([str(name) for name in names], dtype=object)
    else:
        vars(estimator).pop("feature_names_in_", None)


def check_columns(estimator: Any, p: int, names: Names) -> None:
    """Refuse new rows whose columns are not those that `record_columns` saw."""
    fitted = getattr(estimator, "_names", None)
    if names is not None and names == fitted:
        return
    layout: Any = np.empty((0, p))
    if names and all(isinstance(name, str) for name in names):
        if len(set(names)) == p:
            import pandas as pd

            layout = pd.DataFrame(layout, columns=[str(name) for name in names])
        elif fitted:
            raise ValueError("Column names repeat, so X must have them in the fitted order.")
    validate_data(estimator, layout, reset=False, skip_check_array=True)  # for its usual messages
    check_column_order(names, fitted, "X")  # it compares only names that are text


def check_new_rows(
    estimator: BaseEstimator, X: Any, *, sparse: bool = True, compact: bool = False
) -> Matrix:
    """Check X against the columns that an estimator was fitted on: names first, then values."""
    if (names := column_names(X)) is not None:
        check_columns(estimator, len(names), names)
    matrix = check_matrix(X, sparse=sparse, compact=compact)[0]
    if names is None:
        check_columns(estimator, matrix.shape[1], None)
    return matrix


def signs_of(coef: Array) -> Array:
    """Return the signs of coefficients as integers."""
    return np.sign(coef).astype(int)


def orientation(index: Array, y: Array, weights: Array | None = None) -> int:
    """Return the sign, 1 or -1, that makes an index rise with y.

    This is the sign of their covariance, so that an oriented direction estimates c0 β0 as the
    LASSO does. Where the covariance is within three standard errors of zero, as when a few wild
    values of y dominate it, the ranks of y decide.
    """
    index, centred = (values - np.average(values, weights=weights) for values in (index, y))
    index = index if weights is None else index * weights
    terms = index * (centred / (np.abs(centred).max() or 1.0))
    if abs(terms.sum()) <= 3 * np.linalg.norm(terms):
        terms = index * CenteredECDF()(y, weights=weights)
    return 1 if terms.sum() >= 0 else -1


def unit_vector(vector: Array) -> Array:
    """Scale to unit norm; zero stays zero."""
    return vector / (np.linalg.norm(vector) or 1.0)
