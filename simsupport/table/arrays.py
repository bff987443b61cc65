"""Checks at the public edge: what users hold goes in, finite float64 arrays come out.

With ``compact=True`` a dense X of small integers or float32 keeps its type, at a half to an eighth
of the memory. `Columns` and `dense.product` read such an X in float64; plain numpy arithmetic on it
would overflow, round or copy.

A result may share memory with its input, so callers never write to it.
"""

import datetime
import sys
from typing import Any

import numpy as np
import scipy.sparse as sp

from .dense import spans
from .frames import NotNumbersError, frame_as_array, is_frame
from .memory import require_memory
from .names import check_aligned, column_names, is_pandas, label
from .types import Array, Data, Matrix, Names

_NUMERIC_KINDS = "biuf"
_TEXT = str | bytes
_TIMES = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64
_LABELS = {
    "X": "SupportSelector takes text and categories as they are. Elsewhere, use .cat.codes for "
    "ordered grades or two classes, else pandas.get_dummies.",
    "y": "SupportSelector takes two classes or ordered categories as they are.",
}
_GAPS = {
    "X": "SupportSelector takes a table with gaps. Elsewhere, fill them or drop those rows.",
    "y": "SupportSelector leaves out rows without y. Elsewhere, drop them.",
}


def check_xy(X: Any, y: Any, *, sparse: bool = True, compact: bool = False) -> Data:
    """Check predictors and outcome together; ``sparse=False`` makes a sparse X dense."""
    matrix, names = check_matrix(X, sparse=sparse, compact=compact)
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    check_aligned(X, y, "y")
    return Data(matrix, check_vector(y, "y", matrix.shape[0]), names)


def check_matrix(
    X: Any, name: str = "X", *, sparse: bool = True, compact: bool = False, gaps: bool = False
) -> tuple[Matrix, Names]:
    """Return a contiguous ndarray or a canonical CSC array, and the column names.

    With ``gaps``, a missing value of any kind comes back as NaN.
    """
    names = column_names(X)
    if _is_sparse_frame(X):
        X = sp.hstack([sp.csc_array(column.to_numpy(float)[:, None]) for _, column in X.items()])
    if not sp.issparse(X):
        X = _as_float(X, name, names, compact, gaps)
    if X.ndim != 2:
        raise ValueError(
            f"{name} must be a table of rows and columns, not of shape {X.shape}. "
            f"Reshape your data: a single column is {name}.reshape(-1, 1)."
        )
    if 0 in X.shape:
        missing = "sample(s)" if X.shape[0] == 0 else "feature(s)"
        raise ValueError(
            f"{name} has 0 {missing} (shape={X.shape}) while a minimum of 1 is required."
        )
    if sp.issparse(X):
        X = _as_csc(X, name)
        if not sparse:
            require_memory(8 * X.shape[0] * X.shape[1], f"A dense copy of {name}")
            X = X.toarray()
    elif not (X.flags.forc and X.flags.aligned):
        require_memory(X.nbytes, f"A contiguous copy of {name}")
        X = X.copy(order="K")
    _check_finite(X, name, names, gaps=gaps)
    return X, names


def check_vector(
    values: Any,
    name: str,
    length: int | None = None,
    per: str = "row",
    *,
    infinite: bool = False,
    gaps: bool = False,
) -> Array:
    """Return a vector, finite unless ``infinite`` or ``gaps``; a single column counts as one."""
    vector = _as_float(values.toarray() if sp.issparse(values) else values, name, None, gaps=gaps)
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one column of numbers, not of shape {vector.shape}.")
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} has {len(vector)} values but X has {length} {per}s.")
    _check_finite(
        np.where(np.isinf(vector), 0, vector) if infinite else vector, name, None, per, gaps
    )
    return np.ascontiguousarray(vector)


def check_weights(weights: Any, n: int, name: str = "weights") -> Array | None:
    """Return non-negative row weights with mean one, if there are any."""
    if weights is None:
        return None
    shares = check_vector(weights, name, n)
    if shares.min() < 0:
        raise ValueError(f"{name} must not be negative; row {shares.argmin()} is {shares.min():g}.")
    if not shares.any():
        raise ValueError(f"{name} must not be zero for every row.")
    return shares / shares.mean()


def _is_sparse_frame(X: Any) -> bool:
    if not is_pandas(X) or X.ndim != 2 or X.empty:
        return False
    sparse = sys.modules["pandas"].SparseDtype
    return all(isinstance(dtype, sparse) and dtype.kind in _NUMERIC_KINDS for dtype in X.dtypes)


def _as_csc(X: Matrix, name: str) -> Matrix:
    if X.format not in ("csc", "csr"):
        X = sp.csc_array(X if X.dtype.kind == "c" else X.astype(np.float64, copy=False))
    store = sp.csc_array if X.format == "csc" else sp.csr_array
    try:  # scipy does not check indices when it builds a matrix, and compiled code trusts them
        X = store((_as_float(X.data, name, None), X.indices, X.indptr), shape=X.shape)
        X.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"{name} is not a valid sparse matrix: {error}") from error
    X = X.tocsc()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _as_float(
    values: Any, name: str, names: Names, compact: bool = False, gaps: bool = False
) -> Array:
    """Convert to float64 unless ``compact``, with gaps as NaN; text and dates are refused."""
    try:
        array = _as_numbers(values, name, names)
    except NotNumbersError as error:
        raise ValueError(f"{error}{_remedy(name, _LABELS) * (error.labels and not gaps)}") from None
    stored = _stored_type(array.dtype) if compact else np.dtype(np.float64)
    if array.dtype == bool and compact:
        array = array.view(stored)
    elif array.dtype != stored:
        require_memory(stored.itemsize * array.size, f"{name} as {stored}")
        array = array.astype(stored)
    return np.where(values.mask, np.nan, array) if np.ma.is_masked(values) else array


def _as_numbers(values: Any, name: str, names: Names) -> Array:
    if is_frame(values):
        values = frame_as_array(values, name)
    elif hasattr(values, "collect_schema"):
        raise ValueError(f"{name} is a lazy table; call .collect() on it first.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind in "OUS":  # numpy makes all of a list text if any of it is
        return _objects_as_float(np.asarray(values, dtype=object), name, names)
    if array.dtype.kind not in _NUMERIC_KINDS:
        raise ValueError(f"{name} holds {array.dtype}, not numbers.")
    return array


def _remedy(name: str, remedies: dict[str, str]) -> str:
    return f" {remedies[name]}" if name in remedies else ""


def _stored_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the narrowest type that holds these values and that compiled loops can read."""
    if dtype.kind not in _NUMERIC_KINDS or dtype.itemsize > 4:
        return np.dtype(np.float64)
    least = {"b": np.uint8, "f": np.float32}.get(dtype.kind, dtype)
    return np.promote_types(dtype, least)


def _objects_as_float(array: Array, name: str, names: Names) -> Array:
    """Convert Python numbers, decimals among them; None and pandas' own marks are gaps."""
    if pandas := sys.modules.get("pandas"):
        array = np.where(pandas.isna(array), np.nan, array)
    if any(issubclass(kind, _TEXT | _TIMES) for kind in set(map(type, array.flat))):
        index, value = next(c for c in np.ndenumerate(array) if isinstance(c[1], _TEXT | _TIMES))
        text = isinstance(value, _TEXT)
        what = "text" if text else "a date or time"
        if names:
            name, index = f"{name} column {names[index[1]]!r}", index[:1]
        raise NotNumbersError(
            f"{name} holds {what}, {str(value)!r}, at {_place(index, None)}.", text
        )
    return array.astype(np.float64)


def _check_finite(
    array: Matrix, name: str, names: Names, per: str = "row", gaps: bool = False
) -> None:
    stored = array.data if sp.issparse(array) else array
    if stored.dtype.kind != "f":
        return
    flat, total = stored.ravel(order="K"), 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(flat @ flat):
            return
    for span in spans(len(flat), 1):
        block = flat[span].astype(float)  # float32 may overflow where float64 does not
        block[np.isnan(block) & gaps] = 0
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(total := total + block @ block):
                break
    else:
        return
    worst = span.start + np.abs(block).argmax()  # the first NaN, if there is one
    index = np.unravel_index(worst, stored.shape, order="F" if stored.flags.fnc else "C")
    value = stored[index]
    if sp.issparse(array):
        index = (array.indices[worst], np.searchsorted(array.indptr, worst, side="right") - 1)
    what = "a missing value (NaN)" if np.isnan(value) else f"{value:g}"
    why = ", too large to square," if np.isfinite(value) else ""
    remedy = _remedy(name, _GAPS) if np.isnan(value) else ""
    raise ValueError(f"{name} holds {what}{why} at {_place(index, names, per)}.{remedy}")


def _place(index: tuple[Any, ...], names: Names, per: str = "row") -> str:
    if len(index) < 2:
        return f"{per} {index[0] if index else 0}"
    return f"row {index[0]}, column {label(index[1:2], names)[0]!r}"
