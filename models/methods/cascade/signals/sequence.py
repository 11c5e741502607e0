"""The sequence graph: which items people like at about the same point of their histories, above all which come next."""

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.features.trend import undated_as_oldest
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, pop_highest
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays

WINDOW = 60  # rows further apart in a history are not linked
NEIGHBOURS = 100
SHRINKAGE = 3


def moments(data: Dataset) -> tuple[Ints, Ints]:
    """Return for each row where its moment starts and ends. A moment is the rows of one user that share a time."""
    times = undated_as_oldest(data.times)
    starts_moment = np.ones(len(data), bool)
    starts_moment[1:] = (data.users[1:] != data.users[:-1]) | (times[1:] != times[:-1])
    edges = np.append(np.flatnonzero(starts_moment), len(data)).astype(np.int32)
    moment_of_row = np.cumsum(starts_moment, dtype=np.int32) - 1
    return edges[moment_of_row], edges[moment_of_row + 1]


def fit_sequence(data: Dataset) -> CsrArrays:
    """Return each item's strongest neighbours in the sequence graph.

    weight(j, i) = Σ like(i)·closeness / √((rows(j) + s)·(likes(i) + s)), over the histories that hold both items,
    where s is SHRINKAGE. Closeness is 1 / (1 + (d / 5)²) for rows d apart, and half of that backwards. Rows of one
    moment are a third of their number apart, so without timestamps this is a cosine that trusts short histories more.
    """
    counts = np.bincount(data.items, minlength=data.n_items)
    likes = np.bincount(data.items, data.likes, data.n_items)
    scaled_likes = (data.likes / np.sqrt(likes + SHRINKAGE)[data.items]).astype(np.float32)
    rows_by_item = np.argsort(data.items, kind="stable").astype(np.int32)
    item_starts = np.append(0, np.cumsum(counts))
    moment_starts, moment_ends = moments(data)
    arrays = (rows_by_item, item_starts, data.users, data.starts, data.items, scaled_likes, moment_starts, moment_ends)
    ranges = blocks(data.n_items, BLOCK // 4)
    jobs = ((*arrays, first, last) for first, last in ranges)
    pieces = parallel_map(_neighbours_of_block, jobs, "threads" if len(ranges) > 4 else None)
    return CsrArrays.join(list(pieces))


@kernel
def _neighbours_of_block(
    rows_by_item: Ints,
    item_starts: Ints,
    users: Ints,
    user_starts: Ints,
    items: Ints,
    scaled_likes: Floats,
    moment_starts: Ints,
    moment_ends: Ints,
    first: int,
    last: int,
) -> tuple[Ints, Ints, Floats]:
    """Return the graph's rows for the items from `first` up to `last`: their lengths, neighbours and weights."""
    lengths = np.zeros(last - first, np.int32)
    neighbours = np.zeros((last - first) * NEIGHBOURS, np.int32)
    weights = np.zeros(len(neighbours), np.float32)
    sums = np.zeros(len(item_starts), np.float32)
    touched = np.zeros(len(item_starts), np.int32)  # the items whose sums are not zero
    size = 0
    for item in range(first, last):
        n_touched = 0
        shrink = 1 / np.sqrt(item_starts[item + 1] - item_starts[item] + SHRINKAGE)
        for row in rows_by_item[item_starts[item] : item_starts[item + 1]]:
            user = users[row]
            position = (moment_starts[row] + moment_ends[row]) / 2
            window_start = max(user_starts[user], row - WINDOW)
            window_end = min(user_starts[user + 1], row + WINDOW)
            for other in range(window_start, window_end):
                apart = (moment_starts[other] + moment_ends[other]) / 2 - position
                distance = apart if apart else (moment_ends[row] - moment_starts[row]) / 3
                direction = 0.5 if apart < 0 else 1.0
                weight = shrink * scaled_likes[other] * direction / (1 + (distance / 5) ** 2)
                counts = weight > 1e-20
                touched[n_touched] = items[other]  # kept only if the next line moves past it
                n_touched += (sums[items[other]] == 0) & counts
                sums[items[other]] += weight * counts
        sums[item] = 0
        end = size + NEIGHBOURS
        lengths[item - first] = pop_highest(sums, touched[:n_touched], neighbours[size:end], weights[size:end])
        size += lengths[item - first]
    return lengths, neighbours[:size], weights[:size]
