"""What a user hands in, checked once at the public edge."""

from .arrays import check_matrix, check_vector, check_weights, check_xy
from .covariance import check_covariance
from .memory import require_memory
from .names import check_aligned, check_column_order, label
from .options import check_choice, check_count, check_flag, check_number
from .progress import progress_bar
from .types import Array, Data, Matrix, Names

__all__ = [
    "Array",
    "Data",
    "Matrix",
    "Names",
    "check_aligned",
    "check_choice",
    "check_column_order",
    "check_count",
    "check_covariance",
    "check_flag",
    "check_matrix",
    "check_number",
    "check_vector",
    "check_weights",
    "check_xy",
    "label",
    "progress_bar",
    "require_memory",
]
