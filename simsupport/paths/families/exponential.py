"""The exponential, in arithmetic that the compiler can vectorise; it is most of a family's time."""

import math

import numpy as np

from ...compiled import fused_kernel
from ...table import Array

LARGEST = 300.0  # arguments are cut to this size, so that even the square of a result is finite
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in a double's last bits
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # in two parts, the first with trailing zeros
_LOG2_E = math.log2(math.e)
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))


def exp(values: Array, out: Array | None = None) -> Array:
    """Return the exponential, to the last digit or two; ``out`` must be in C order."""
    out = np.empty(values.shape) if out is None else out
    _exp(values.ravel(), out.ravel())
    return out


@fused_kernel
def _exp(values: Array, out: Array) -> None:
    """Use exp(x) = 2**k exp(x - k log 2), where a short series gives the second factor."""
    for i in range(len(out)):
        x = min(max(values[i], -LARGEST), LARGEST)
        rounded = x * _LOG2_E + _ROUNDER
        k = rounded - _ROUNDER
        rest, series = x - k * _LOG_2[0] - k * _LOG_2[1], 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        power = (np.float64(rounded).view(np.int64) + 1023) << 52
        out[i] = series * np.int64(power).view(np.float64)
