"""Matrix products that a numba kernel can call, in fp32 or in bf16 with fp32 sums.

A recurrent layer multiplies by the same weights at every step, with a new number of rows each
time. A library pays for that in packing, dispatch or code generation on each call. Here the right
operand is packed once, into panels: (columns / 16, depth in words, 16). The arrays are of words,
as `lanes` describes, and nothing checks their bounds.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from secondear.models.lanes import (
    FLOATS,
    LANES,
    WORDS,
    address,
    call,
    interleave,
    intrinsic,
    kernel,
    load,
    per_word,
    spread,
    store,
    zeros,
)

# Of the processor that numba compiles for, which its settings can make other than this one.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
# The tile of the result that stays in registers: rows (a divisor of LANES), and panels.
_ROWS, _PANELS = (8, 3) if "+avx512f" in _FEATURES else (4, 1)
# Rows that stay in the cache while every panel passes over them.
_BLOCK = 128


class _Bfloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_PAIRS = ir.VectorType(_Bfloat(), 2 * LANES)


def _multiply_add(builder: Any, left: Any, right: Any, total: Any, paired: bool) -> Any:
    if not paired:
        return call(builder, "llvm.fmuladd.v16f32", left, right, total)
    if "+avx512bf16" in _FEATURES:
        pairs = (builder.bitcast(side, _PAIRS) for side in (left, right))
        return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", total, *pairs)
    for keep, bits in ((builder.and_, WORDS(-0x10000)), (builder.shl, WORDS(16))):
        a, b = (
            builder.bitcast(keep(builder.bitcast(s, WORDS), bits), FLOATS) for s in (left, right)
        )
        total = _multiply_add(builder, a, b, total, paired=False)
    return total


def _prefetch(builder: Any, pointer: Any) -> None:
    values = [pointer, *map(cgutils.int32_t, (1, 3, 1))]  # To be written, kept near, data.
    signature = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.call(
        cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), values
    )


@intrinsic(prefer_literal=True)
def _tile(
    _: Any, out: Any, base: Any, left: Any, right: Any, row: Any, panel: Any, wide: Any
) -> Any:
    """`multiply`, for the `_ROWS` rows from `row` and the `wide` panels from `panel`."""
    kinds = {"out": out, "base": base, "left": left, "right": right}
    paired = right.dtype == types.uint32

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        arrays, (row, panel, _) = dict(zip(kinds, args, strict=False)), args[4:]
        number = cgutils.intp_t

        def at(name: str, *index: Any, of: Any = FLOATS) -> Any:
            return address(context, builder, kinds[name], arrays[name], list(index), of)

        def extent(name: str, axis: int) -> Any:
            shape = context.make_array(kinds[name])(context, builder, arrays[name]).shape
            return builder.extract_value(shape, axis)

        def within(name: str, row: Any) -> Any:
            last = builder.sub(extent(name, 0), number(1))
            return builder.select(builder.icmp_signed("<", row, last), row, last)

        # A tile that overhangs does the last row several times over, and so needs no masks.
        rows = [within("out", builder.add(row, number(i))) for i in range(_ROWS)]
        panels = [builder.add(panel, number(j)) for j in range(wide.literal_value)]
        columns = [builder.mul(panel, number(LANES)) for panel in panels]
        cells = [(row, column) for row in rows for column in columns]
        totals = [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in cells]
        for cell in cells:
            _prefetch(builder, at("out", *cell, of=ir.IntType(8)))
        with cgutils.for_range(builder, extent("right", 1)) as depth:
            bs = [builder.load(at("right", p, depth.index, number(0)), align=4) for p in panels]
            lefts = [builder.load(at("left", r, depth.index, of=ir.FloatType())) for r in rows]
            for total, (a, b) in zip(totals, product(lefts, bs), strict=True):
                added = _multiply_add(builder, b, spread(builder, a), builder.load(total), paired)
                builder.store(added, total)
        # Every load comes before any store, since `base` may be `out`.
        bases = [builder.load(at("base", within("base", r), c), align=4) for r, c in cells]
        for cell, start, total in zip(cells, bases, totals, strict=True):
            builder.store(builder.fadd(start, builder.load(total)), at("out", *cell), align=4)

    return types.void(out, base, left, right, types.intp, types.intp, wide), emit


@kernel(*(f"void(f4[:, :], f4[:, :], {word}[:, :], {word}[:, :, ::1])" for word in ("f4", "u4")))
def multiply(out: np.ndarray, base: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """out = base + left @ right, where `right` is panels, and `base` may be `out` or one row."""
    for first in range(0, len(out), _BLOCK):
        for panel in range(0, len(right), _PANELS):
            for row in range(first, min(first + _BLOCK, len(out)), _ROWS):
                if panel + _PANELS <= len(right):
                    _tile(out, base, left, right, row, panel, _PANELS)
                elif panel + 2 == len(right):
                    _tile(out, base, left, right, row, panel, 2)
                else:
                    _tile(out, base, left, right, row, panel, 1)


@kernel()
def add_transposed(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """out += left.T @ right, where both are panels."""
    for panel in range(len(left)):
        rows = out[panel * LANES : (panel + 1) * LANES]
        multiply(rows, rows, left[panel].T, right)


@kernel()
def empty(rows: int, columns: int, like: np.ndarray) -> np.ndarray:
    """An array of the same words as `like`, aligned: a load across cache lines costs double."""
    width = columns // per_word(like)
    memory = np.empty(rows * width + LANES, like.dtype)
    first = -np.int64(memory.ctypes.data // 4) % LANES
    return memory[first : first + rows * width].reshape(rows, width)


@kernel()
def pack(matrix: np.ndarray, rows: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`matrix[rows]` as panels of the same words as `like`. A negative row is zeros."""
    count, depth = matrix.shape[1] * per_word(matrix) // LANES, -(-len(rows) // per_word(like))
    panels = empty(count * depth, LANES * per_word(like), like)
    words = panels.view(np.float32)
    for word in range(depth):
        at = word * per_word(like)
        even, odd = rows[at], rows[at + 1] if at + 1 < len(rows) else -1
        for panel in range(count):
            lanes = load(matrix, even, panel * LANES) if even >= 0 else zeros()
            if per_word(like) == 2:
                lanes = interleave(lanes, load(matrix, odd, panel * LANES) if odd >= 0 else zeros())
            store(words, panel * depth + word, 0, lanes)
    return panels.reshape(count, depth, LANES)


@kernel()
def pack_transposed(matrix: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`matrix.T` as panels of the same words as `like`."""
    rows = empty(LANES, matrix.shape[1], like)
    count, depth = len(matrix) // LANES, rows.shape[1]
    panels = empty(count * depth, LANES * per_word(like), like).reshape(count, depth, LANES)
    for panel in range(count):
        for row in range(LANES):
            for column in range(0, matrix.shape[1], LANES):
                store(rows, row, column, load(matrix, panel * LANES + row, column))
        for word in range(depth):
            for row in range(LANES):
                panels[panel, word, row] = rows[row, word]
    return panels
