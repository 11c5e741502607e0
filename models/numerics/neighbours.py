"""Pruned neighbour lists: how they are built, and how a history is spread over them."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Floats, Ints
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays

BLOCK = 1024


def strongest(matrix: Floats, count: int, columns: Ints | None = None) -> tuple[Ints, Ints, Floats]:
    """The `count` entries of largest size in each row of a dense block, for `Rows.join`, the highest first."""
    count = min(count, matrix.shape[1])
    kept = np.argpartition(-np.abs(matrix), max(count - 1, 0), axis=1)[:, :count]
    kept = np.take_along_axis(kept, np.argsort(-np.take_along_axis(matrix, kept, 1), axis=1), 1)
    values = np.take_along_axis(matrix, kept, 1)
    real = values != 0
    return real.sum(axis=1), (kept if columns is None else columns[kept])[real], values[real].astype(np.float32)


def strongest_products(left: csr_array, right: csr_array, count: int, diagonal: bool = False) -> CsrArrays:
    """The `count` highest entries in each row of left·right, which is never held whole. No entry may be negative."""
    a, b = CsrArrays.of(left), CsrArrays.of(right)
    arrays = a.starts, a.columns, a.values, b.starts, b.columns, b.values
    ranges = blocks(len(a), BLOCK)
    jobs = ((*arrays, start, end, right.shape[1], count, diagonal) for start, end in ranges)
    return CsrArrays.join(list(parallel_map(_product_block, jobs, "threads" if len(ranges) > 1 else None)))


@kernel
def _product_block(
    starts: Ints,
    columns: Ints,
    values: Floats,
    right_starts: Ints,
    right_columns: Ints,
    right_values: Floats,
    first: int,
    last: int,
    width: int,
    count: int,
    diagonal: bool,
) -> tuple[Ints, Ints, Floats]:
    lengths = np.zeros(last - first, np.int32)
    kept, weights = np.zeros((last - first) * count, np.int32), np.zeros((last - first) * count, np.float32)
    sums, touched, size = np.zeros(width, np.float32), np.zeros(width + 1, np.int32), 0
    for row in range(first, last):
        found = 0
        for entry in range(starts[row], starts[row + 1]):
            middle, value = columns[entry], values[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                column, product = right_columns[other], value * right_values[other]
                touched[found] = column
                found += (sums[column] == 0) & (product > 0)
                sums[column] += product
        if not diagonal:
            sums[row] = 0
        lengths[row - first] = drain(sums, touched[:found], kept[size : size + count], weights[size : size + count])
        size += lengths[row - first]
    return lengths, kept[:size], weights[:size]


@kernel
def drain(sums: Floats, touched: Ints, best: Ints, values: Floats) -> int:
    """Move the highest positive sums into `best` and `values`, highest first, and zero the rest. Returns how many."""
    size = 0
    for column in touched:
        value = sums[column]
        sums[column] = 0
        if value <= 0 or (size == len(best) and value <= values[size - 1]):
            continue
        size = min(size + 1, len(best))
        at = size - 1
        while at and values[at - 1] < value:
            best[at], values[at] = best[at - 1], values[at - 1]
            at -= 1
        best[at], values[at] = column, value
    return size


def neighbour_scores(neighbours: CsrArrays, sources: Ints, weights: Floats, count: int) -> Floats:
    """score(i) = Σ weight(j)·neighbours[j, i], for each of `count` items. Unknown sources add nothing."""
    scores = np.zeros(count, np.float32)
    sources, weights = np.ascontiguousarray(sources, np.int32), np.ascontiguousarray(weights, np.float32)
    _spread(neighbours.starts, neighbours.columns, neighbours.values, sources, weights, scores)
    return scores


@kernel
def _spread(starts: Ints, columns: Ints, values: Floats, sources: Ints, weights: Floats, scores: Floats) -> None:
    for at in range(len(sources)):
        if sources[at] < len(starts) - 1:
            for entry in range(starts[sources[at]], starts[sources[at] + 1]):
                scores[columns[entry]] += weights[at] * values[entry]


@brief_kernel
def first_eligible(order: Ints, eligible: Bools, count: int) -> Ints:
    """The first `count` eligible items of `order`."""
    found, size = np.zeros(count, np.int32), 0
    for item in order:
        if size == count:
            break
        if item < len(eligible) and eligible[item]:
            found[size] = item
            size += 1
    return found[:size]
