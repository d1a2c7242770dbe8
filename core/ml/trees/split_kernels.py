"""The kernels that grow one weighted Gini tree.

A row's weight and a count of 1 are packed into one integer. One addition then accumulates both, a
sibling's histogram is an exact subtraction, and equal splits tie exactly. Rows stay sorted by tier
within every node. Unsigned indices avoid numba's check for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from ...arrays import FloatArray, IntArray
from ..jit import compile_kernel
from .binning import CodeArray
from .forest import MAX_DEPTH

IndexArray = NDArray[np.uint32]

COUNT_BITS = 24
COUNT_MASK = (1 << COUNT_BITS) - 1
TOTAL_WEIGHT = float(1 << 38)

BEGIN, END, VIEW, THRESHOLD, CHILD, HISTOGRAM, NODE_DEPTH = range(7)
_MAX_DRAWS = 24  # attempts to draw a row with a different code


@compile_kernel(nogil=True, error_model="numpy")
def build_histogram(
    histogram: IntArray,
    rows: IndexArray,
    packed_weights: IntArray,
    totals: IntArray,
    row_starts: IndexArray,
    cells: IndexArray,
    offsets: IntArray,
    mode_cells: IntArray,
) -> None:
    """Fill the (K, cells) `histogram` with each tier's cumulative packed weight in each view.

    `cells` omits each view's most frequent code, whose weight is derived from `totals`.
    """
    start = 0
    for tier in range(len(totals)):
        tier_histogram = histogram[tier]
        for cell in range(len(tier_histogram)):
            tier_histogram[cell] = 0
        end = start + (totals[tier] & COUNT_MASK)
        if end == start:
            continue
        for row in rows[start:end]:
            packed_weight = packed_weights[row]
            for entry in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                tier_histogram[cells[entry]] += packed_weight
        start = end
        for view in range(len(mode_cells)):
            cumulative = 0
            for index in range(np.uint64(offsets[view]), np.uint64(mode_cells[view])):
                cumulative += tier_histogram[index]
                tier_histogram[index] = cumulative
            cumulative = totals[tier]
            for cell in range(offsets[view + 1] - 1, mode_cells[view] - 1, -1):
                cell_weight = tier_histogram[np.uint64(cell)]
                tier_histogram[np.uint64(cell)] = cumulative
                cumulative -= cell_weight


@compile_kernel(nogil=True, error_model="numpy")
def draw_random_integer(rng_state: IntArray, upper_bound: int) -> int:
    """Return an integer in [0, upper_bound) from Knuth's linear congruential generator."""
    rng_state[0] = rng_state[0] * 6364136223846793005 + 1442695040888963407
    return int((rng_state[0] >> 32 & 0xFFFFFFFF) * upper_bound >> 32)


@compile_kernel(nogil=True, error_model="numpy")
def draw_random_splits(
    left_totals: IntArray,
    candidates: IntArray,
    rows: IndexArray,
    packed_weights: IntArray,
    totals: IntArray,
    views: CodeArray,
    view_order: IntArray,
    rng_state: IntArray,
) -> None:
    """Write random (view, threshold) pairs on distinct views to (m, 2) `candidates`.

    A threshold lies between the codes of two random rows. (K, m) `left_totals` receives each tier's
    packed weight at or below it, which is 0 if no two different codes were drawn.
    """
    used_count = 0
    for attempt in range(len(candidates)):
        view = first_code = second_code = 0
        while first_code == second_code and used_count < len(view_order):
            position = used_count + draw_random_integer(rng_state, len(view_order) - used_count)
            view = view_order[position]
            view_order[position], view_order[used_count] = view_order[used_count], view
            used_count += 1
            first_code = views[view, rows[draw_random_integer(rng_state, len(rows))]]
            for _ in range(_MAX_DRAWS):
                second_code = views[view, rows[draw_random_integer(rng_state, len(rows))]]
                if second_code != first_code:
                    break
        is_ascending = first_code < second_code
        low, high = (first_code, second_code) if is_ascending else (second_code, first_code)
        threshold = low + draw_random_integer(rng_state, high - low) if low < high else -1
        candidates[attempt, 0] = view
        candidates[attempt, 1] = threshold
        codes = views[view]
        start = 0
        for tier in range(len(totals)):
            end = start + (totals[tier] & COUNT_MASK)
            left_total = 0
            for index in range(np.uint64(start), np.uint64(end)):
                row = rows[index]
                left_total += packed_weights[row] * (codes[row] <= threshold)
            left_totals[tier, attempt] = left_total
            start = end


@compile_kernel(nogil=True, error_model="numpy")
def find_best_split(
    left_totals: IntArray, totals: IntArray, min_samples_leaf: int, buffer: FloatArray
) -> tuple[int, float]:
    """Return the index and impurity decrease of the first best split in (K, m) `left_totals`.

    The index is −1 if no split decreases the impurity. `buffer` is (4, at least m) scratch space,
    whose last row receives the left row counts.
    """
    candidate_count = left_totals.shape[1]
    left_scores, right_scores = buffer[0], buffer[1]
    left_weights, left_counts = buffer[2], buffer[3]
    for candidate in range(candidate_count):
        left_scores[candidate] = right_scores[candidate] = 0.0
        left_weights[candidate] = left_counts[candidate] = 0.0
    weight = count = squared_weight = 0.0
    for tier in range(len(totals)):
        tier_weight = float(totals[tier] >> COUNT_BITS)
        if tier_weight == 0:
            continue
        weight += tier_weight
        squared_weight += tier_weight * tier_weight
        count += totals[tier] & COUNT_MASK
        tier_histogram = left_totals[tier]
        for candidate in range(candidate_count):
            left_weight = float(tier_histogram[candidate] >> COUNT_BITS)
            left_scores[candidate] += left_weight * left_weight
            right_scores[candidate] += (tier_weight - left_weight) * (tier_weight - left_weight)
            left_weights[candidate] += left_weight
            left_counts[candidate] += tier_histogram[candidate] & COUNT_MASK
    for candidate in range(candidate_count):
        left_weight, left_count = left_weights[candidate], left_counts[candidate]
        right_score = right_scores[candidate] / (weight - left_weight)
        purity = left_scores[candidate] / left_weight + right_score
        is_valid = (left_count >= min_samples_leaf) & (left_count <= count - min_samples_leaf)
        left_scores[candidate] = purity if is_valid else 0.0
    best = -1
    best_score = squared_weight / weight * (1 + 1e-12)
    for candidate in range(candidate_count):
        if left_scores[candidate] > best_score:
            best, best_score = candidate, left_scores[candidate]
    return best, best_score - squared_weight / weight if best >= 0 else 0.0


@compile_kernel(nogil=True, error_model="numpy")
def partition_rows(
    rows: IndexArray, codes: CodeArray, threshold: int, row_buffer: IndexArray
) -> int:
    """Stably move `rows` with codes at or below `threshold` to the front; return their count."""
    left_count = 0
    for index in range(len(rows)):
        row = rows[index]
        rows[np.uint64(left_count)] = row_buffer[np.uint64(index - left_count)] = row
        left_count += codes[row] <= threshold
    right_rows = rows[left_count:]
    for index in range(len(right_rows)):
        right_rows[index] = row_buffer[index]
    return left_count


@compile_kernel(nogil=True, error_model="numpy")
def grow_tree(
    views: CodeArray,
    row_starts: IndexArray,
    cells: IndexArray,
    offsets: IntArray,
    mode_cells: IntArray,
    y: IntArray,
    packed_weights: IntArray,
    rows: IndexArray,
    min_samples_leaf: int,
    random_split_count: int,
    rng_state: IntArray,
    histograms: IntArray,
    nodes: IntArray,
    totals: IntArray,
) -> int:
    """Split the best leaf until the (m, 7) array `nodes` is full; return the node count.

    A `random_split_count` of 0 evaluates every split. On return a node contains `rows[BEGIN:END]`
    with packed weights `totals[node]`, and CHILD is 0 at a leaf.
    """
    tier_count = totals.shape[1]
    gains = np.empty(len(nodes), np.float64)
    best_left_totals = np.empty((len(nodes), tier_count), np.int64)
    left_totals = np.empty((tier_count, random_split_count), np.int64)
    candidates = np.empty((random_split_count, 2), np.int64)
    buffer = np.empty((4, offsets[-1]), np.float64)
    row_buffer = np.empty(len(rows), np.uint32)
    view_order = np.empty(len(views), np.int64)
    for view in range(len(views)):
        view_order[view] = view
    for tier in range(tier_count):
        totals[0, tier] = 0
    for row in rows:
        totals[0, y[row]] += packed_weights[row]
    nodes[0, BEGIN] = nodes[0, CHILD] = nodes[0, HISTOGRAM] = nodes[0, NODE_DEPTH] = 0
    nodes[0, END] = len(rows)
    node_count = 1
    smaller_child = larger_child = 0
    while node_count < len(nodes):
        # Find the best split of the two newest nodes, the smaller one first.
        for child_index in range(1 if node_count == 1 else 2):
            node = larger_child if child_index else smaller_child
            node_rows = rows[nodes[node, BEGIN] : nodes[node, END]]
            gains[node] = 0.0
            if nodes[node, NODE_DEPTH] == MAX_DEPTH:
                continue
            if random_split_count:
                if len(node_rows) < 2 * min_samples_leaf:
                    continue
                draw_random_splits(
                    left_totals,
                    candidates,
                    node_rows,
                    packed_weights,
                    totals[node],
                    views,
                    view_order,
                    rng_state,
                )
            else:
                if nodes[larger_child, END] - nodes[larger_child, BEGIN] < 2 * min_samples_leaf:
                    continue
                left_totals = histograms[nodes[node, HISTOGRAM]]
                if child_index:
                    for tier in range(tier_count):
                        tier_histogram = left_totals[tier]
                        sibling = histograms[nodes[smaller_child, HISTOGRAM], tier]
                        for cell in range(len(tier_histogram)):
                            tier_histogram[cell] -= sibling[cell]
                else:
                    build_histogram(
                        left_totals,
                        node_rows,
                        packed_weights,
                        totals[node],
                        row_starts,
                        cells,
                        offsets,
                        mode_cells,
                    )
            best, gains[node] = find_best_split(left_totals, totals[node], min_samples_leaf, buffer)
            if best < 0:
                continue
            for tier in range(tier_count):
                best_left_totals[node, tier] = left_totals[tier, best]
            if random_split_count:
                view, threshold = candidates[best, 0], candidates[best, 1]
            else:
                view = 0
                while offsets[view + 1] <= best:
                    view += 1
                # If the following bins are empty in this node, split in the middle of the gap.
                end = best
                while end + 1 < offsets[view + 1] and buffer[3, end + 1] == buffer[3, best]:
                    end += 1
                threshold = (best + end) // 2 - offsets[view]
            nodes[node, VIEW] = view
            nodes[node, THRESHOLD] = threshold

        parent, best_gain = 0, 0.0
        for node in range(node_count):
            if gains[node] > best_gain:
                parent, best_gain = node, gains[node]
        if best_gain == 0:
            break
        gains[parent] = 0.0

        node_rows = rows[nodes[parent, BEGIN] : nodes[parent, END]]
        left_count = partition_rows(
            node_rows, views[nodes[parent, VIEW]], nodes[parent, THRESHOLD], row_buffer
        )
        left, right = node_count, node_count + 1
        nodes[parent, CHILD] = left
        nodes[left, CHILD] = nodes[right, CHILD] = 0
        nodes[left, NODE_DEPTH] = nodes[right, NODE_DEPTH] = nodes[parent, NODE_DEPTH] + 1
        nodes[left, BEGIN] = nodes[parent, BEGIN]
        nodes[left, END] = nodes[right, BEGIN] = nodes[parent, BEGIN] + left_count
        nodes[right, END] = nodes[parent, END]
        for tier in range(tier_count):
            totals[left, tier] = best_left_totals[parent, tier]
            totals[right, tier] = totals[parent, tier] - best_left_totals[parent, tier]
        is_left_smaller = 2 * left_count < len(node_rows)
        smaller_child, larger_child = (left, right) if is_left_smaller else (right, left)
        nodes[larger_child, HISTOGRAM] = nodes[parent, HISTOGRAM]
        nodes[smaller_child, HISTOGRAM] = right // 2
        node_count += 2
    return node_count
