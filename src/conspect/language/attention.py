"""Multi-head attention over several texts, for sixteen of a text's tokens at once.

numba vectorizes a loop, but cannot keep several vectors of sums in registers, as a product must.
So the product and the softmax are written with LLVM's generic vectors, which it maps to AVX-512,
AVX2, SSE or NEON. They work on blocks: contiguous float32 arrays with a column for each of those
tokens.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from conspect.native import intrinsic, native_floats

LANES = 16

_FLOATS, _WHOLE = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_EXP2 = (0.0780245, 0.2260672, 0.6958335, 0.9999252)  # a cubic, within 0.01% from 0 to 1

Floats = NDArray[np.float32]


Starts = NDArray[np.int64]


def attend(
    queries: Floats,
    starts: Starts,
    context: Floats,
    context_starts: Starts,
    log_counts: Floats,
    head_size: int,
) -> None:
    """Replace each query by its mix of its own text's values. `starts` tell the texts apart.

    A row of `context` is a token's key and then its value. It weighs as `2 ** log_counts` tokens.
    """
    head = np.empty((2, len(context), head_size), np.float32)
    blocks = np.empty((head_size, LANES), np.float32), np.empty((len(context), LANES), np.float32)
    _attend(queries, starts, context, context_starts, log_counts, head, blocks)


@native_floats
def _attend(
    queries: Floats,
    starts: Starts,
    context: Floats,
    context_starts: Starts,
    log_counts: Floats,
    head: Floats,
    blocks: tuple[Floats, Floats],
) -> None:
    (block, scores), width, size = blocks, queries.shape[1], head.shape[2]
    scale = np.float32(1.442695 / np.sqrt(size))  # log2(e), since the softmax is in base two
    for text in range(len(starts) - 1):
        begin, end, last = context_starts[text], context_starts[text + 1], starts[text + 1] - 1
        keys, values = head[0, : end - begin], head[1, : end - begin]
        for number in range(width // size):
            offset = number * size
            # Copied together, a head's rows do not evict each other from the processor's cache.
            for token in range(end - begin):
                for at in range(size):  # an unsigned index needs no check for wrapping around
                    row, column = np.uintp(begin + token), np.uintp(offset + at)
                    keys[token, at] = context[row, column]
                    values[token, at] = context[row, column + np.uintp(width)]
            for first in range(starts[text], last + 1, LANES):
                for lane in range(LANES):
                    row = np.uintp(min(first + lane, last))
                    for at in range(size):
                        block[at, lane] = queries[row, np.uintp(offset + at)] * scale
                _multiply(keys, block, scores)
                _softmax(scores, log_counts[begin:end])
                _multiply(values.T, scores, block)
                for lane in range(min(LANES, last + 1 - first)):
                    for at in range(size):
                        queries[np.uintp(first + lane), np.uintp(offset + at)] = block[at, lane]


@intrinsic
def _multiply(context: Any, builder: Any, left: Any, right: Any, out: Any) -> None:
    """Set a block's first rows to the product of any matrix and another block's first rows."""
    from numba.core import cgutils

    rows, depth = cgutils.unpack_tuple(builder, left.shape)
    strides, last = cgutils.unpack_tuple(builder, left.strides), builder.sub(rows, rows.type(1))
    # Fewer rows at once leave the processor waiting, and more do not fit its registers.
    height = 8 if "+avx512f" in context.codegen().magic_tuple()[2] else 4
    with cgutils.for_range_slice(builder, rows.type(0), rows, rows.type(height)) as (first, _):
        tile = [builder.add(first, first.type(row)) for row in range(height)]
        tile = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in tile]
        sums = [_variable(builder, 0.0) for _ in tile]
        with cgutils.for_range(builder, depth) as loop:
            lanes = builder.load(_row(builder, right, loop.index), align=4)
            for row, total in zip(tile, sums, strict=True):
                cell = cgutils.get_item_pointer2(
                    context, builder, left.data, (rows, depth), strides, "A", (row, loop.index)
                )
                factor = _spread(builder, builder.load(cell))
                builder.store(_multiply_add(builder, factor, lanes, builder.load(total)), total)
        for row, total in zip(tile, sums, strict=True):
            builder.store(builder.load(total), _row(builder, out, row), align=4)


@intrinsic
def _softmax(_: Any, builder: Any, scores: Any, biases: Any) -> None:
    """Add a bias to each of a block's first rows, and take each column's softmax, in base two."""
    from numba.core import cgutils

    top, total = _variable(builder, -1e30), _variable(builder, 0.0)
    with cgutils.for_range(builder, biases.nitems) as loop:
        row = _row(builder, scores, loop.index)
        bias = _spread(builder, builder.load(builder.gep(biases.data, [loop.index])))
        builder.store(score := builder.fadd(builder.load(row, align=4), bias), row, align=4)
        builder.store(_maximum(builder, score, builder.load(top)), top)
    with cgutils.for_range(builder, biases.nitems) as loop:
        row = _row(builder, scores, loop.index)
        weight = _exp2(builder, builder.fsub(builder.load(row, align=4), builder.load(top)))
        builder.store(weight, row, align=4)
        builder.store(builder.fadd(weight, builder.load(total)), total)
    share = builder.fdiv(_FLOATS(1.0), builder.load(total))
    with cgutils.for_range(builder, biases.nitems) as loop:
        row = _row(builder, scores, loop.index)
        builder.store(builder.fmul(builder.load(row, align=4), share), row, align=4)


def _row(builder: Any, block: Any, at: Any) -> Any:
    return builder.gep(builder.bitcast(block.data, _FLOATS.as_pointer()), [at])


def _variable(builder: Any, start: float) -> Any:
    with builder.goto_entry_block():
        variable = builder.alloca(_FLOATS)
    builder.store(_FLOATS(start), variable)
    return variable


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, _WHOLE.element(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _exp2(builder: Any, x: Any) -> Any:
    """For x of at most 0. Its whole part becomes the exponent's bits, and a cubic does the rest."""
    x = builder.fadd(_maximum(builder, x, _FLOATS(-60.0)), _FLOATS(127.0))  # no denormal results
    whole = builder.fptosi(x, _WHOLE)
    part, cubic = builder.fsub(x, builder.sitofp(whole, _FLOATS)), _FLOATS(_EXP2[0])
    for factor in _EXP2[1:]:
        cubic = _multiply_add(builder, cubic, part, _FLOATS(factor))
    return builder.fmul(cubic, builder.bitcast(builder.shl(whole, _WHOLE(23)), _FLOATS))
