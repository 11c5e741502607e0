"""Build lists of each item's strongest neighbours, and score items through them."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Floats, Ints
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.parallel import blocks, parallel_map
from models.numerics.selection import highest_positive
from models.numerics.sparse import CsrArrays, Graph, RowBlock

BLOCK = 1024  # rows in one job


def strongest(matrix: Floats, count: int, columns: Ints | None = None) -> RowBlock:
    """Return the `count` entries of largest absolute value in each row of a dense matrix, the highest first.

    Zeros are left out. `columns`, if given, holds the index to report for each of the matrix's columns.
    """
    count = min(count, matrix.shape[1])
    kept = np.argpartition(-np.abs(matrix), max(count - 1, 0), axis=1)[:, :count]
    highest_first = np.argsort(-np.take_along_axis(matrix, kept, axis=1), axis=1)
    kept = np.take_along_axis(kept, highest_first, axis=1)
    values = np.take_along_axis(matrix, kept, axis=1)
    indexes = kept if columns is None else columns[kept]
    nonzero = values != 0
    return nonzero.sum(axis=1), indexes[nonzero], values[nonzero].astype(np.float32)


def strongest_products(left: csr_array, right: csr_array, count: int, diagonal: bool = False) -> CsrArrays:
    """Return the `count` highest entries in each row of left·right, without ever holding the whole product.

    Neither matrix may have a negative entry. The product's diagonal is left out unless `diagonal` is true.
    """
    left_arrays = CsrArrays.of(left).arrays
    right_arrays = CsrArrays.of(right).arrays
    ranges = blocks(left.shape[0], BLOCK)
    jobs = ((left_arrays, right_arrays, start, end, right.shape[1], count, diagonal) for start, end in ranges)
    pieces = parallel_map(_product_block, jobs, "threads" if len(ranges) > 1 else None)
    return CsrArrays.join(list(pieces))


@kernel
def _product_block(left: Graph, right: Graph, start: int, end: int, width: int, count: int, diagonal: bool) -> RowBlock:
    """Return the rows of `strongest_products` from `start` up to `end`."""
    left_starts, left_columns, left_values = left
    right_starts, right_columns, right_values = right
    lengths = np.zeros(end - start, np.int32)
    columns = np.zeros((end - start) * count, np.int32)
    values = np.zeros((end - start) * count, np.float32)
    size = 0
    sums = np.zeros(width, np.float32)  # one row of the product
    touched = np.zeros(width + 1, np.int32)  # the columns in which it is not zero
    for row in range(start, end):
        n_touched = 0
        for entry in range(left_starts[row], left_starts[row + 1]):
            inner = left_columns[entry]
            factor = left_values[entry]
            for other in range(right_starts[inner], right_starts[inner + 1]):
                column = right_columns[other]
                product = factor * right_values[other]
                # The column is always written, but counted only the first time. An `if` here, or sparse_dot_topn in
                # place of this kernel, adds 0.26 s to the 2 s in which `slim` fits two million likes.
                touched[n_touched] = column
                n_touched += (sums[column] == 0) & (product > 0)
                sums[column] += product
        if not diagonal:
            sums[row] = 0
        length = pop_highest(sums, touched[:n_touched], columns[size : size + count], values[size : size + count])
        lengths[row - start] = length
        size += length
    return lengths, columns[:size], values[:size]


@kernel
def pop_highest(sums: Floats, touched: Ints, best: Ints, values: Floats) -> int:
    """Write the highest positive sums to `values` and their columns to `best`, highest first, and return how many.

    Only the `touched` columns are read, and their sums are reset to zero for the next row.
    """
    found = np.empty(len(touched), np.float32)
    for at, column in enumerate(touched):
        found[at] = sums[column]
        sums[column] = 0
    highest = highest_positive(found, len(best))
    for size, at in enumerate(highest):
        place = size
        while place > 0 and values[place - 1] < found[at]:
            best[place] = best[place - 1]
            values[place] = values[place - 1]
            place -= 1
        best[place] = touched[at]
        values[place] = found[at]
    return len(highest)


def neighbour_scores(neighbours: CsrArrays, sources: Ints, weights: Floats, count: int) -> Floats:
    """Return score(i) = Σ weight(j)·neighbours[j, i] for each of `count` items. Unknown sources j add nothing."""
    sources = np.ascontiguousarray(sources, np.int32)
    weights = np.ascontiguousarray(weights, np.float32)
    return _sum_rows(neighbours.arrays, sources, weights, count)


@kernel
def _sum_rows(matrix: Graph, rows: Ints, weights: Floats, width: int) -> Floats:
    # `entries(...).total(...)` gives the same, but adds 0.12 ms, a tenth of a list, for a history of 100 items.
    starts, columns, values = matrix
    sums = np.zeros(width, np.float32)
    for index, row in enumerate(rows):
        if row < len(starts) - 1:
            for entry in range(starts[row], starts[row + 1]):
                sums[columns[entry]] += weights[index] * values[entry]
    return sums


@brief_kernel
def first_eligible(order: Ints, eligible: Bools, count: int) -> Ints:
    """Return the first `count` eligible items of `order`."""
    # A loop can stop early. NumPy's masks add 0.16 ms, a tenth of a list, at 100,000 items.
    found = np.zeros(count, np.int32)
    size = 0
    for item in order:
        if size == count:
            break
        if item < len(eligible) and eligible[item]:
            found[size] = item
            size += 1
    return found[:size]
