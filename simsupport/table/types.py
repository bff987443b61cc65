"""What checked input looks like."""

from collections.abc import Hashable
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Matrix: TypeAlias = Any  # a two-dimensional ndarray or a scipy.sparse.csc_array

Names: TypeAlias = list[Hashable] | None


class Data(NamedTuple):
    """Checked predictors, the outcome, and the column names if X had any."""

    X: Matrix
    y: Array
    names: Names
