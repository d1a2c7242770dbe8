"""Exact sums for the objective and gradient of diagonal NCA, one block of queries at a time.

Every inner loop runs over the reference rows in float32, so that it compiles to vector
instructions. No n × n array is allocated. Indices follow the formulas: i is a query, j a reference
row, r a column, and k a query's position in its block.
"""

import numpy as np
from numpy.typing import NDArray

from ...arrays import FloatArray
from ..jit import compile_kernel

Float32Array = NDArray[np.float32]
Int32Array = NDArray[np.int32]

# Queries per pass over the reference rows. A pass is bound by memory bandwidth.
BLOCK_SIZE = 4
_CACHE_LINE_LENGTH = 16  # in float32 values
_EXCLUDED_DISTANCE = np.float32(1e30)
# A similarity below 2^-40 of the largest is lost in rounding, and denormals are slow.
_MAX_EXPONENT = np.float32(40)
_LOG2_E = np.float32(1 / np.log(2))
# 2^-t on [0, 1], within float32 rounding.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda t: 2.0**-t, 5, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


def allocate_aligned(row_count: int, min_length: int) -> Float32Array:
    """Return uninitialized (row_count, at least min_length) rows aligned to cache lines."""
    length = min_length + -min_length % _CACHE_LINE_LENGTH
    buffer = np.empty(row_count * length + _CACHE_LINE_LENGTH, dtype=np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % _CACHE_LINE_LENGTH
    return buffer[start : start + row_count * length].reshape(row_count, length)


@compile_kernel(nogil=True, fastmath=True, error_model="numpy")
def accumulate_neighbor_sums(
    query_rows: Float32Array,
    query_labels: Int32Array,
    query_groups: Int32Array,
    query_weights: Float32Array,
    columns: Float32Array,
    labels: Int32Array,
    groups: Int32Array,
    weights: Float32Array,
    caps: Float32Array,
    numeric_count: int,
    buffer: Float32Array,
    probabilities: FloatArray,
    gradient_sums: FloatArray,
) -> None:
    """Compare (m, p) `query_rows` with the reference rows in (p, n) `columns`, both times w².

    A column adds at most its entry in (p,) `caps` to a distance, which makes a categorical distance
    binary. The first `numeric_count` columns have no cap, and their loop is unrolled by four.

    Writes each query's p_i to (m,) `probabilities`. Unless (p,) `gradient_sums` is empty, adds
    Σ_i weight_i Σ_j p_ij ([y_i = y_j] − p_i) w_r² |x_ir − x_jr| to it. `buffer` is scratch space of
    shape (BLOCK_SIZE, n). It and `columns` come from `allocate_aligned`.
    """
    column_count, row_count = len(columns), len(labels)
    zero, unrolled_count = np.float32(0), numeric_count - numeric_count % 4
    block = np.zeros((column_count, BLOCK_SIZE), np.float32)
    for start in range(0, len(query_rows), BLOCK_SIZE):
        query_count = min(BLOCK_SIZE, len(query_rows) - start)
        for k in range(query_count):
            for r in range(column_count):
                block[r, k] = query_rows[start + k, r]
            group = query_groups[start + k]
            for j in range(row_count):
                buffer[k, j] = _EXCLUDED_DISTANCE if groups[j] == group else zero
        for r in range(0, unrolled_count, 4):
            a, b = _load_block_column(block, r), _load_block_column(block, r + 1)
            c, d = _load_block_column(block, r + 2), _load_block_column(block, r + 3)
            column_a, column_b = columns[r], columns[r + 1]
            column_c, column_d = columns[r + 2], columns[r + 3]
            for j in range(row_count):
                value_a, value_b = column_a[j], column_b[j]
                value_c, value_d = column_c[j], column_d[j]
                for k in range(BLOCK_SIZE):
                    buffer[k, j] += (
                        abs(value_a - a[k])
                        + abs(value_b - b[k])
                        + abs(value_c - c[k])
                        + abs(value_d - d[k])
                    )
        for r in range(unrolled_count, column_count):
            a, cap, column_a = _load_block_column(block, r), caps[r], columns[r]
            for j in range(row_count):
                value_a = column_a[j]
                for k in range(BLOCK_SIZE):
                    buffer[k, j] += min(abs(value_a - a[k]), cap)

        for k in range(query_count):
            i = start + k
            probabilities[i] = _compute_pair_coefficients(
                buffer[k], query_labels[i], query_weights[i], labels, weights
            )
        if len(gradient_sums) == 0:
            continue
        for k in range(query_count, BLOCK_SIZE):
            for j in range(row_count):
                buffer[k, j] = zero

        for r in range(0, unrolled_count, 4):
            a, b = _load_block_column(block, r), _load_block_column(block, r + 1)
            c, d = _load_block_column(block, r + 2), _load_block_column(block, r + 3)
            column_a, column_b = columns[r], columns[r + 1]
            column_c, column_d = columns[r + 2], columns[r + 3]
            sum_a = sum_b = sum_c = sum_d = zero
            for j in range(row_count):
                for k in range(BLOCK_SIZE):
                    sum_a += buffer[k, j] * abs(column_a[j] - a[k])
                    sum_b += buffer[k, j] * abs(column_b[j] - b[k])
                    sum_c += buffer[k, j] * abs(column_c[j] - c[k])
                    sum_d += buffer[k, j] * abs(column_d[j] - d[k])
            gradient_sums[r] += sum_a
            gradient_sums[r + 1] += sum_b
            gradient_sums[r + 2] += sum_c
            gradient_sums[r + 3] += sum_d
        for r in range(unrolled_count, column_count):
            a, cap, column_a, sum_a = _load_block_column(block, r), caps[r], columns[r], zero
            for j in range(row_count):
                for k in range(BLOCK_SIZE):
                    sum_a += buffer[k, j] * min(abs(column_a[j] - a[k]), cap)
            gradient_sums[r] += sum_a


@compile_kernel(inline="always")
def _load_block_column(block: Float32Array, column: int) -> tuple[np.float32, ...]:
    """Return the block's values in one column as a tuple, which stays in registers."""
    return block[column, 0], block[column, 1], block[column, 2], block[column, 3]


@compile_kernel(nogil=True, fastmath=True, error_model="numpy")
def _compute_pair_coefficients(
    distances: Float32Array,
    tier: int,
    weight: np.float32,
    labels: Int32Array,
    weights: Float32Array,
) -> float:
    """Overwrite one query's `distances` with weight · p_ij ([y_i = y_j] − p_i); return p_i."""
    row_count, zero = len(labels), np.float32(0)
    # Positive floats sort like their bits, and a minimum of integers vectorizes.
    min_bits = np.float32(_EXCLUDED_DISTANCE).view(np.int32)
    for j in range(row_count):
        min_bits = np.int32(min(min_bits, np.float32(distances[j]).view(np.int32)))
    min_distance = np.int32(min_bits).view(np.float32)

    total = same_tier_total = zero
    for j in range(row_count):
        exponent = min((distances[j] - min_distance) * _LOG2_E, _MAX_EXPONENT)
        integer_part = np.int32(exponent)
        t = exponent - np.float32(integer_part)
        similarity = _C0 + t * (_C1 + t * (_C2 + t * (_C3 + t * (_C4 + t * _C5))))
        similarity *= np.int32((127 - integer_part) << 23).view(np.float32) * weights[j]
        distances[j] = similarity
        total += similarity
        same_tier_total += similarity if labels[j] == tier else zero
    is_isolated = min_distance == _EXCLUDED_DISTANCE
    probability, factor = (zero, zero) if is_isolated else (same_tier_total / total, weight / total)
    same_tier_factor = factor * (np.float32(1) - probability)
    other_tier_factor = -factor * probability
    for j in range(row_count):
        distances[j] *= same_tier_factor if labels[j] == tier else other_tier_factor
    return float(probability)
