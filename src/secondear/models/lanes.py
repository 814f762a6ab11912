"""Sixteen floats as one numba value, so that a kernel is vector code on any processor.

Numba's own vectoriser gives up on `exp`, and knows nothing of bf16. Kernels read and write
two-dimensional arrays of 32-bit words, whose rows must be contiguous: a float32 array has one
number in each word, and a uint32 array has two, in bf16. Columns always count numbers.
"""

import hashlib
import math
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# Numba's stubs count the typing context as an argument that callers must give.
intrinsic: Any = extending.intrinsic

LANES = 16
FLOATS = ir.VectorType(ir.FloatType(), LANES)
WORDS = ir.VectorType(ir.IntType(32), LANES)
_HALVES = ir.VectorType(ir.IntType(16), LANES)


def kernel(*signatures: str) -> Callable[[Any], Any]:
    """`njit` with a cache that an edit of this file or of `products` makes stale.

    Numba watches only a kernel's own file, but it files the machine code under the kernel's name.
    """
    sources = (Path(__file__).with_stem(name).read_bytes() for name in ("lanes", "products"))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:8]

    def compiled(function: Any) -> Any:
        function.__qualname__ += f"_{digest}"
        return njit(list(signatures) or None, cache=True)(function)

    return compiled


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOATS)


def address(context: Any, builder: Any, kind: Any, array: Any, index: list, of: Any) -> Any:
    """A pointer to `array[index]`, as a value of the LLVM type `of`."""
    parts = context.make_array(kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, parts, index), of.as_pointer()
    )


def call(builder: Any, name: str, *values: Any) -> Any:
    """An LLVM intrinsic that gives floats."""
    signature = ir.FunctionType(FLOATS, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def spread(builder: Any, number: Any) -> Any:
    """A float in every lane."""
    first = builder.insert_element(FLOATS(ir.Undefined), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, WORDS(None))


def _to_bf16(builder: Any, floats: Any) -> Any:
    """The nearest bf16, in the low half of each word."""
    return builder.lshr(builder.add(builder.bitcast(floats, WORDS), WORDS(0x8000)), WORDS(16))


def _place(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    if kind.dtype == types.float32:
        return address(context, builder, kind, array, [row, column], FLOATS)
    return address(context, builder, kind, array, [row, builder.lshr(column, row.type(1))], _HALVES)


@intrinsic
def per_word(_: Any, array: Any) -> Any:
    """How many numbers each word of the array holds."""
    count = 1 if array.dtype == types.float32 else 2
    return types.intp(array), lambda *_: cgutils.intp_t(count)


@intrinsic
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: FLOATS(None)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        held = builder.load(_place(context, builder, array, *args), align=4)
        if held.type == FLOATS:
            return held
        return builder.bitcast(builder.shl(builder.zext(held, WORDS), WORDS(16)), FLOATS)

    return _lanes(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        *where, held = args
        if array.dtype != types.float32:
            held = builder.trunc(_to_bf16(builder, held), _HALVES)
        builder.store(held, _place(context, builder, array, *where), align=4)

    return types.void(array, types.intp, types.intp, lanes), emit


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Any:
    """Words that each hold a bf16 of `even` and one of `odd`, to be stored as they are."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        low, high = (_to_bf16(builder, floats) for floats in args)
        return builder.bitcast(builder.or_(low, builder.shl(high, WORDS(16))), FLOATS)

    return _lanes(even, odd), emit


@intrinsic
def sigmoid(_: Any, lanes: Any) -> Any:
    """1 / (1 + 2^p) to within 2e-7, with 2^p split into a whole power and a Taylor series."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        power = builder.fmul(args[0], FLOATS(-1 / math.log(2)))
        for beyond, limit in (("<", FLOATS(-60.0)), (">", FLOATS(60.0))):
            power = builder.select(builder.fcmp_ordered(beyond, power, limit), limit, power)
        # Adding this rounds to a whole number, and leaves it in the lowest bits.
        rounder = FLOATS(1.5 * 2**23)
        whole = builder.fadd(power, rounder)
        rest = builder.fsub(power, builder.fsub(whole, rounder))
        *terms, series = (FLOATS(math.log(2) ** n / math.factorial(n)) for n in range(7))
        for term in reversed(terms):
            series = call(builder, "llvm.fmuladd.v16f32", series, rest, term)
        exponent = builder.shl(builder.add(builder.bitcast(whole, WORDS), WORDS(127)), WORDS(23))
        scale = builder.bitcast(exponent, FLOATS)
        return builder.fdiv(
            FLOATS(1.0), call(builder, "llvm.fmuladd.v16f32", series, scale, FLOATS(1.0))
        )

    return _lanes(lanes), emit


def _define(operation: Callable, instruction: str) -> None:
    """An arithmetic operator between lanes, or between lanes and a number."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            sides = [arg if arg.type == FLOATS else spread(builder, arg) for arg in args]
            return getattr(builder, instruction)(*sides, flags=["contract"])

        return _lanes(*(side if side == _lanes else types.float32 for side in (left, right))), emit

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
