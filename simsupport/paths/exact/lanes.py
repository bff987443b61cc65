"""Eight numbers that a kernel treats as one, so that it solves for eight lambdas at once.

Most of a sparse product's time goes on finding each entry, and most of a dense one's on loading it.
Eight products that share the entry take little longer than one. numba does not vectorise loops so
short, so this gives it a type for them. Arithmetic works lane by lane, a plain number stands for
eight copies of itself, and a comparison gives 1 or 0 in each lane.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from ...compiled import inner_kernel, lean_kernel
from ...table import Array

LANES = 8
intrinsic: Any = extending.intrinsic
Lanes = Any  # in annotations: eight numbers, or an array of such eights
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZERO = ir.Constant(_VECTOR, [0.0] * LANES)


def to_lanes(rows: Array) -> Array:
    """Move an axis of up to eight rows from first to last, filling up with the last row."""
    out = np.empty((*rows.shape[1:], LANES))
    view = out.reshape(-1, LANES).T
    view[: len(rows)], view[len(rows) :] = rows.reshape(len(rows), -1), rows[-1:].reshape(1, -1)
    return out


class _Type(types.Type):
    """Eight doubles, as numba sees them."""


_TYPE = _Type("lanes")
register_model(_Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@lower_cast(types.Number, _TYPE)
def _repeat(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.float64)
    first = builder.insert_element(_ZERO, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, _ZERO, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(values, signature.args, strict=True)
    return [context.cast(builder, value, kind, _TYPE) for value, kind in pairs]


def _define(function: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = _vectors(context, builder, signature, values)
        if instruction.isalpha():
            return getattr(builder, instruction)(*pair)
        return builder.select(
            builder.fcmp_ordered(instruction, *pair), _VECTOR([1.0] * LANES), _ZERO
        )

    type_callable(function)(lambda _: lambda a, b: _TYPE if _TYPE in (a, b) else None)
    for pair in (_TYPE, _TYPE), (_TYPE, types.Number), (types.Number, _TYPE):
        lower_builtin(function, *pair)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
for _name, _instruction in {"lt": "<", "le": "<=", "gt": ">", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _instruction)


@intrinsic
def same(_: Any, value: Any) -> Any:
    """Return a number in every lane."""
    return _TYPE(value), lambda *arguments: _vectors(*arguments)[0]


@intrinsic
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """Choose in each lane, as ``np.where`` does."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        condition, yes, no = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_unordered("!=", condition, _ZERO), yes, no)

    return _TYPE(condition, yes, no), generate


@intrinsic
def root(_: Any, value: Any) -> Any:
    """Return the square root of each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64")
        return builder.call(function, _vectors(context, builder, signature, values))

    return _TYPE(value), generate


@intrinsic
def anywhere(_: Any, value: Any) -> Any:
    """Return whether any lane is not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered("!=", *_vectors(context, builder, signature, values), _ZERO)
        bits = builder.bitcast(flags, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(value), generate


@intrinsic
def one(_: Any, value: Any, lane: Any) -> Any:
    """Return the number in one lane."""
    return types.float64(value, lane), lambda _, builder, __, pair: builder.extract_element(*pair)


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """View an array in C order, whose last axis has length eight, as an array of lanes."""
    kind = types.Array(_TYPE, array.ndim - 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old = context.make_array(array)(context, builder, values[0])
        new = context.make_array(kind)(context, builder)
        shape, strides = (cgutils.unpack_tuple(builder, a)[:-1] for a in (old.shape, old.strides))
        data = builder.bitcast(old.data, new.data.type)
        context.populate_array(
            new, data=data, shape=shape, strides=strides, itemsize=8 * LANES, meminfo=old.meminfo
        )
        return imputils.impl_ret_borrowed(context, builder, kind, new._getvalue())

    return (kind(array), generate) if array.layout == "C" else None


@inner_kernel
def zeros(rows: int, length: int) -> Array:
    """Return (rows, length, 8) zeros, with each eight in one line of the processor's cache."""
    size = rows * length * LANES
    room = np.zeros(size + LANES)
    start = -np.intp(room.ctypes.data // 8) % LANES
    return room[start : start + size].reshape((rows, length, LANES))


@lean_kernel
def larger(a: Lanes, b: Lanes) -> Lanes:
    """Return the larger in each lane."""
    return where(a > b, a, b)


@lean_kernel
def smaller(a: Lanes, b: Lanes) -> Lanes:
    """Return the smaller in each lane."""
    return where(a < b, a, b)


@lean_kernel
def magnitude(a: Lanes) -> Lanes:
    """Return the absolute value of each lane."""
    return where(a < 0.0, 0.0 - a, a)


@lean_kernel
def clip(a: Lanes, low: float, high: float) -> Lanes:
    """Cut each lane to the same bounds."""
    return where(a < low, low, where(a > high, high, a))
