"""Products of small matrices on one thread, by packed panels and tiles held in registers.

The scheme is that of Goto and van de Geijn, "Anatomy of High-Performance Matrix Multiplication"
(2008). A BLAS call would spend as long on its setup as these products take. Widths are multiples of
`LANES`, and only the factors may be transposed views.
"""

from collections.abc import Callable
from typing import Any

from ltlkit.models.compiled.simd import (
    FLOATS,
    INDEX,
    LANES,
    Emitter,
    broadcast,
    constant,
    instruction,
    load,
    store,
)
from solvers.compiled.rows import Array
from solvers.support import jit_compiler
from solvers.support.jit import helper, inlined

# A tile's sums stay in registers, of which only AVX-512 has enough for several vectors a row.
_TILE_ROWS = 6
_TILE_WIDTH = LANES * (4 if "+avx512f" in jit_compiler.host()[2] else 1)
_PANEL_TERMS = 128  # so that a panel stays in the L1 cache
PANEL_SHAPE = (_PANEL_TERMS, _TILE_WIDTH)


@inlined
def matmul(out: Array, left: Array, right: Array, accumulate: bool, panel: Array) -> None:
    """Set `out` to `left @ right`, or add that to it. `panel` is scratch, of `PANEL_SHAPE`."""
    # The step makes each array forget its order. Numba would compile anew for each.
    _matmul(out[:, ::1], left[:, ::1], right[:, ::1], accumulate, panel)


@inlined
def clear(matrix: Array) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, broadcast(0.0))


@helper
def _matmul(out: Array, left: Array, right: Array, accumulate: bool, panel: Array) -> None:
    for first in range(0, len(right), _PANEL_TERMS):
        terms, accumulates = left[:, first : first + _PANEL_TERMS], accumulate or first > 0
        for start in range(0, right.shape[1], _TILE_WIDTH):
            part = right[first : first + _PANEL_TERMS, start : start + _TILE_WIDTH]
            _fill_panel(panel, part)
            if part.shape[1] == _TILE_WIDTH:
                _wide_matmul(out[:, start:], terms, panel, accumulates)
            else:
                for at in range(0, part.shape[1], LANES):
                    narrow_matmul(out[:, start + at :], terms, panel[:, at:], accumulates)


@inlined
def _fill_panel(panel: Array, part: Array) -> None:
    for column in range(0, part.shape[1], LANES):
        if part.strides[1] == part.itemsize:
            for row in range(len(part)):
                store(panel, row, column, load(part, row, column))
        else:
            for row in range(0, len(part), LANES):
                transpose(panel[row:, column:], part[row:, column:].T)


@instruction
def transpose(code: Emitter, out: Any, source: Any) -> None:
    """Transpose the first `LANES` by `LANES` square. A shorter `source` repeats its last row."""
    target, origin = code.matrix(0, out), code.matrix(1, source)
    target.require(INDEX(LANES - 1), INDEX(0), LANES)
    origin.require(INDEX(0), INDEX(0), LANES)
    rows = [origin.load(row, INDEX(0)) for row in _rows_within(code, INDEX(0), LANES, origin.rows)]
    half = LANES // 2
    interleaved = [lane // 2 + LANES * (lane % 2) for lane in range(LANES)]
    for _ in range(LANES.bit_length() - 1):  # a perfect shuffle, once for each bit of an index
        rows = [
            code.shuffle(rows[row], rows[row + half], [lane + side for lane in interleaved])
            for row in range(half)
            for side in (0, half)
        ]
    for row, vector in enumerate(rows):
        target.store(INDEX(row), INDEX(0), vector)


def _strip_matmul(width: int) -> Callable[..., Any]:
    def strip_matmul(code: Emitter, out: Any, left: Any, right: Any, accumulate: Any) -> None:
        """Compute `matmul` for the first `width` columns."""
        from numba.core import cgutils

        builder, columns = code.builder, [INDEX(at) for at in range(0, width, LANES)]
        out, left, right = (code.matrix(*pair) for pair in enumerate((out, left, right)))
        out.require(INDEX(0), INDEX(0), width)
        left.require(builder.sub(out.rows, INDEX(1)), INDEX(0))
        right.require(builder.sub(left.columns, INDEX(1)), INDEX(0), width)
        sums = [[cgutils.alloca_once(builder, FLOATS) for _ in columns] for _ in range(_TILE_ROWS)]
        with cgutils.for_range_slice(builder, INDEX(0), out.rows, INDEX(_TILE_ROWS)) as (first, _):
            # Past the end, the last row is worked out again, to the same result.
            rows = _rows_within(code, first, _TILE_ROWS, out.rows)
            cells = [
                (row, column, cell)
                for row, row_sums in zip(rows, sums, strict=True)
                for column, cell in zip(columns, row_sums, strict=True)
            ]
            for _, _, cell in cells:
                builder.store(constant(0.0), cell)
            with builder.if_then(accumulate):
                for row, column, cell in cells:
                    builder.store(out.load(row, column), cell)
            with cgutils.for_range(builder, left.columns) as term:
                others = [right.load(term.index, column) for column in columns]
                for row, row_sums in zip(rows, sums, strict=True):
                    factor = broadcast(code, left.load_one(row, term.index))
                    for vector, cell in zip(others, row_sums, strict=True):
                        total = code.call("fmuladd", factor, vector, builder.load(cell))
                        builder.store(total, cell)
            for row, column, cell in cells:
                out.store(row, column, builder.load(cell))

    return instruction(strip_matmul)


narrow_matmul, _wide_matmul = _strip_matmul(LANES), _strip_matmul(_TILE_WIDTH)


def _rows_within(code: Emitter, first: Any, count: int, rows: Any) -> list[Any]:
    builder, last = code.builder, code.builder.sub(rows, INDEX(1))
    wanted = [builder.add(first, INDEX(row)) for row in range(count)]
    return [builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted]
