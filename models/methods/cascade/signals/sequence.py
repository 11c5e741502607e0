"""Which items people like at about the same point of their histories, above all which come next."""

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, drain
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays

WINDOW = 60
NEIGHBOURS = 100
SHRINKAGE = 3


def moments(data: Dataset) -> tuple[Ints, Ints]:
    """For each row, where the rows of the same user and time start and end."""
    times = np.fmax(data.times, -np.inf)
    fresh = np.ones(len(data), bool)
    fresh[1:] = (data.users[1:] != data.users[:-1]) | (times[1:] != times[:-1])
    edges = np.append(np.flatnonzero(fresh), len(data)).astype(np.int32)
    moment = np.cumsum(fresh, dtype=np.int32) - 1
    return edges[moment], edges[moment + 1]


def fit_sequence(data: Dataset) -> CsrArrays:
    """weight(j, i) = Σ like(i)·closeness / √((rows(j) + s)·(likes(i) + s)), over the histories that hold both.

    Closeness is 1 / (1 + (d / 5)²) for rows d apart, and half of that backwards. Rows of one moment are a third of
    their number apart, so without timestamps this is a cosine that trusts short histories more.
    """
    counts = np.bincount(data.items, minlength=data.n_items)
    likes = np.bincount(data.items, data.likes, data.n_items)
    targets = (data.likes / np.sqrt(likes + SHRINKAGE)[data.items]).astype(np.float32)
    by_item = np.argsort(data.items, kind="stable").astype(np.int32), np.append(0, np.cumsum(counts))
    arrays = *by_item, data.users, data.starts, data.items, targets, *moments(data)
    ranges = blocks(data.n_items, BLOCK // 4)
    return CsrArrays.join(
        list(parallel_map(_block, ((*arrays, *r) for r in ranges), "threads" if len(ranges) > 4 else None))
    )


@kernel
def _block(
    rows: Ints,
    item_starts: Ints,
    users: Ints,
    user_starts: Ints,
    items: Ints,
    targets: Floats,
    opens: Ints,
    closes: Ints,
    first: int,
    last: int,
) -> tuple[Ints, Ints, Floats]:
    lengths, room = np.zeros(last - first, np.int32), (last - first) * NEIGHBOURS
    kept, weights = np.zeros(room, np.int32), np.zeros(room, np.float32)
    sums, touched, size = np.zeros(len(item_starts), np.float32), np.zeros(len(item_starts), np.int32), 0
    for item in range(first, last):
        found, shrink = 0, 1 / np.sqrt(item_starts[item + 1] - item_starts[item] + SHRINKAGE)
        for row in rows[item_starts[item] : item_starts[item + 1]]:
            user, middle = users[row], (opens[row] + closes[row]) / 2
            for other in range(max(user_starts[user], row - WINDOW), min(user_starts[user + 1], row + WINDOW)):
                apart = (opens[other] + closes[other]) / 2 - middle
                distance = apart if apart else (closes[row] - opens[row]) / 3
                weight = shrink * targets[other] * (0.5 if apart < 0 else 1.0) / (1 + (distance / 5) ** 2)
                touched[found] = items[other]
                found += (sums[items[other]] == 0) & (weight > 1e-20)
                sums[items[other]] += weight * (weight > 1e-20)
        sums[item] = 0
        end = size + NEIGHBOURS
        lengths[item - first] = drain(sums, touched[:found], kept[size:end], weights[size:end])
        size += lengths[item - first]
    return lengths, kept[:size], weights[:size]
