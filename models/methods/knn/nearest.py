"""Select the nearest neighbours of every row of a sparse matrix."""

import numpy as np

from models.core.data import Floats, Ints
from models.methods.knn.similarity import N_SUMS, OverlapIndex, Similarity, add_overlaps, similarities_of
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays

_BLOCK = 1024  # rows that a thread takes at once


def nearest_rows(rows: CsrArrays, width: int, similarity: Similarity, count: int) -> CsrArrays:
    """Return for each row the `count` other rows with the highest positive similarity, in no order."""
    index = OverlapIndex.of(rows, width, similarity)
    shared_arguments = (
        rows.starts,
        rows.columns,
        rows.values,
        index.by_column.starts,
        index.by_column.columns,
        index.by_column.values,
        similarity.norms(rows, of_target=True),
        index.norms,
        similarity.formula,
        np.float32(similarity.shrinkage),
        count,
    )
    jobs = [(*shared_arguments, first, last) for first, last in blocks(len(rows), _BLOCK)]
    results = parallel_map(_nearest_block, jobs, "threads" if len(jobs) > 1 else None)
    return CsrArrays.join(list(results))


@kernel
def _nearest_block(
    starts: Ints,
    columns: Ints,
    values: Floats,
    index_starts: Ints,
    index_rows: Ints,
    index_values: Floats,
    own_norms: Floats,
    norms: Floats,
    formula: int,
    shrinkage: np.float32,
    count: int,
    first: int,
    last: int,
) -> tuple[Ints, Ints, Floats]:
    """For the rows from `first` up to `last`, return how many neighbours each has, and those with their weights."""
    n_rows = last - first
    lengths = np.zeros(n_rows, np.int32)
    neighbours = np.zeros(n_rows * count, np.int32)
    weights = np.zeros(n_rows * count, np.float32)
    size = 0
    sums = np.zeros((len(norms), N_SUMS), np.float32)
    found = np.zeros(len(norms) + 1, np.int32)
    for row in range(first, last):
        own_columns = columns[starts[row] : starts[row + 1]]
        own_values = values[starts[row] : starts[row + 1]]
        n_found = add_overlaps(index_starts, index_rows, index_values, own_columns, own_values, formula, sums, found)
        similarities = similarities_of(sums, found[:n_found], formula, own_norms[row], norms, shrinkage)

        # Clear the sums for the next row, and move the other rows of positive similarity to the front.
        n_positive = 0
        for at in range(n_found):
            other = found[at]
            for statistic in range(N_SUMS):
                sums[other, statistic] = 0
            found[n_positive] = other
            similarities[n_positive] = similarities[at]
            n_positive += (similarities[at] > 0) & (other != row)

        n_kept = keep_highest(similarities[:n_positive], found[:n_positive], count)
        lengths[row - first] = n_kept
        for at in range(n_kept):
            neighbours[size] = found[at]
            weights[size] = similarities[at]
            size += 1
    return lengths, neighbours[:size].copy(), weights[:size].copy()


@kernel
def keep_highest(weights: Floats, labels: Ints, count: int) -> int:
    """Move the `count` highest weights to the front, with their labels, and return how many there are.

    They keep their order, and earlier entries win ties.
    """
    if len(weights) <= count:
        return len(weights)
    # The cut is found by bisection, as counting is vectorised. With np.partition, a `pearson` list takes 3 times as
    # long (1.5 ms against 0.5, on 300,000 ratings).
    low = weights[0]
    high = weights[0]
    for at in range(len(weights)):
        low = min(low, weights[at])
        high = max(high, weights[at])
    low -= abs(low) + np.float32(1e-30)
    n_above = 0  # so many weights exceed `high`, and more than `count` exceed `low`
    while n_above < count:
        middle = np.float32(0.5) * (low + high)
        if not low < middle < high:  # what lies between them is tied
            break
        n_above_middle = 0
        for at in range(len(weights)):
            n_above_middle += weights[at] > middle
        if n_above_middle > count:
            low = middle
        else:
            high = middle
            n_above = n_above_middle

    places_for_ties = count - n_above
    n_kept = 0
    for at in range(len(weights)):
        weight = weights[at]
        is_kept_tie = (places_for_ties > 0) & (low < weight) & (weight <= high)
        weights[n_kept] = weight
        labels[n_kept] = labels[at]
        n_kept += is_kept_tie | (weight > high)
        places_for_ties -= is_kept_tie
    return n_kept
