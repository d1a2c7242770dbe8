"""Histograms of the rows' four statistics, with a cell for each code of each column.

The cell of a column's most frequent code is not accumulated, but derived from the node's totals.
That skips most entries of a table of yes/no facts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import intp, void
from numba.extending import intrinsic
from numpy.typing import NDArray

from ...arrays import FloatArray, IntArray
from ..jit import compile_kernel
from .binning import CodeArray
from .split_kernels import IndexArray

Float32Array = NDArray[np.float32]

STATISTIC_COUNT = 4


class CellIndex(NamedTuple):
    """The histogram cells of each row."""

    offsets: IntArray  # (p + 1,): each column's first cell
    mode_cells: IntArray  # (p,)
    cells: IndexArray  # the cells of each row, except the mode cells, in CSR layout
    row_starts: IndexArray  # (n + 1,) into `cells`


def build_cell_index(codes: CodeArray, offsets: IntArray) -> CellIndex:
    """Return the index of (n, p) `codes`, where `offsets` is `Bins.offsets`."""
    mode_codes = np.array([np.bincount(column).argmax() for column in codes.T])
    is_stored = codes != mode_codes
    return CellIndex(
        offsets,
        offsets[:-1] + mode_codes,
        (codes + offsets[:-1].astype(np.uint32))[is_stored],
        np.append(0, np.cumsum(is_stored.sum(axis=1))).astype(np.uint32),
    )


def _define_addition(typing_context: Any, target: Any, cell: Any, source: Any, row: Any) -> Any:
    """Define the addition of four floats of `source` at `row` to four of `target` at `cell`.

    Both arrays must be contiguous. numba does not vectorize so short a loop, and this is most of
    the training time.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector_pointer = ir.VectorType(ir.FloatType(), 4).as_pointer()

        def get_address(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            return builder.gep(
                builder.bitcast(array.data, vector_pointer), [arguments[position + 1]]
            )

        address = get_address(0)
        total = builder.fadd(builder.load(address, align=4), builder.load(get_address(2), align=4))
        builder.store(total, address, align=4)

    return void(target, intp, source, intp), generate_code


_add_statistics: Callable[..., None] = intrinsic(_define_addition)


@compile_kernel(nogil=True)
def accumulate_histogram(
    index: CellIndex,
    rows: IndexArray,
    statistics: Float32Array,
    histogram: Float32Array,
    totals: FloatArray,
) -> None:
    """Sum the (n, 4) `statistics` of `rows` into (cells, 4) `histogram` and (4,) `totals`."""
    flat = histogram.reshape(-1)
    for entry in range(len(flat)):
        flat[entry] = 0
    total_0 = total_1 = total_2 = total_3 = 0.0
    for row in rows:
        total_0 += statistics[row, 0]
        total_1 += statistics[row, 1]
        total_2 += statistics[row, 2]
        total_3 += statistics[row, 3]
        for entry in range(np.uint64(index.row_starts[row]), np.uint64(index.row_starts[row + 1])):
            _add_statistics(histogram, index.cells[entry], statistics, row)
    totals[0], totals[1], totals[2], totals[3] = total_0, total_1, total_2, total_3


@compile_kernel(nogil=True)
def subtract_histogram(histogram: Float32Array, sibling: Float32Array) -> None:
    """Turn a parent's (cells, 4) `histogram` into that of the child other than `sibling`."""
    flat, flat_sibling = histogram.reshape(-1), sibling.reshape(-1)
    for entry in range(len(flat)):
        flat[entry] -= flat_sibling[entry]


@compile_kernel(nogil=True)
def fill_mode_cells(
    index: CellIndex, columns: IndexArray, histogram: Float32Array, totals: FloatArray
) -> None:
    """Set the mode cell of each of `columns`, so that the column's cells sum to `totals`."""
    for column in columns:
        rest_0, rest_1, rest_2, rest_3 = totals[0], totals[1], totals[2], totals[3]
        mode = np.uint64(index.mode_cells[column])
        for cell in range(np.uint64(index.offsets[column]), np.uint64(index.offsets[column + 1])):
            if cell != mode:
                rest_0 -= histogram[cell, 0]
                rest_1 -= histogram[cell, 1]
                rest_2 -= histogram[cell, 2]
                rest_3 -= histogram[cell, 3]
        histogram[mode, 0], histogram[mode, 1] = rest_0, rest_1
        histogram[mode, 2], histogram[mode, 3] = rest_2, rest_3
