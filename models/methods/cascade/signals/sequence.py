"""Neighbourhoods of items that came close together in histories: right after, soon after, or shortly before."""

from typing import ClassVar, Self

import numpy as np

from models.core.data import Floats, Ints, undated_first
from models.core.events import Events
from models.methods.cascade.signals.graph import NEIGHBOURS, GraphSignal
from models.methods.cascade.signals.signal import TrainingSet
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, pop_highest
from models.numerics.parallel import blocks, parallel_map
from models.numerics.sparse import CsrArrays, RowBlock
from models.validation.rows import changes

WINDOW = 60  # rows further apart in a history are not linked
SHRINKAGE = 3


class SequenceSignal(GraphSignal):
    """A graph that links two rows of a history by how many moments lie between them."""

    @staticmethod
    def closeness(steps: Ints) -> Floats:
        """Return the weight of a link to a row that is this many moments later, or earlier if negative."""
        raise NotImplementedError

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        if not training.shared.ordered:
            return None
        closeness = cls.closeness(np.arange(-WINDOW, WINDOW + 1))
        return cls.of(sequence_graph(training.data.events, training.data.n_items, closeness))


class NextSignal(SequenceSignal):
    name = "next"
    prior: ClassVar = {"last": 0.1}

    @staticmethod
    def closeness(steps: Ints) -> Floats:
        return 1.0 * (steps == 1)


class AfterSignal(SequenceSignal):
    name = "after"
    prior: ClassVar = {"last 3": 0.1}

    @staticmethod
    def closeness(steps: Ints) -> Floats:
        return (steps > 0) / (1 + (steps / 5) ** 2)


class BeforeSignal(SequenceSignal):
    name = "before"

    @staticmethod
    def closeness(steps: Ints) -> Floats:
        return (steps <= 0) / (1 + (steps / 3) ** 2)


def sequence_graph(events: Events, n_items: int, closeness: Floats) -> CsrArrays:
    """Return each item's strongest links. `closeness` has an entry for each number of steps from −WINDOW to WINDOW.

    link(j, i) = Σ closeness(steps from j to i)·like(i) / √(size(j)·size(i)·(rows(j) + s)·(likes(i) + s))

    The sum is over pairs of rows in one history. Size is the number of rows in a row's moment, and s is SHRINKAGE.
    """
    starts_moment = changes(events.users) | changes(undated_first(events.times))
    moments = np.cumsum(starts_moment, dtype=np.int32)
    sizes = np.bincount(moments)[moments]
    likes = np.maximum(events.strengths, 0)
    row_counts = np.bincount(events.items, minlength=n_items)
    like_counts = np.bincount(events.items, likes, n_items)
    as_source = 1 / np.sqrt(sizes * (row_counts[events.items] + SHRINKAGE), dtype=np.float32)
    as_target = likes / np.sqrt(sizes * (like_counts[events.items] + SHRINKAGE), dtype=np.float32)

    rows_by_item = np.argsort(events.items, kind="stable").astype(np.int32)
    item_starts = np.append(0, np.cumsum(row_counts))
    rows = (events.users, events.items, moments, as_source, as_target)
    ranges = blocks(n_items, BLOCK)
    jobs = ((rows, rows_by_item, item_starts, closeness.astype(np.float32), first, last) for first, last in ranges)
    return CsrArrays.join(list(parallel_map(_sequence_block, jobs, "threads" if len(ranges) > 1 else None)))


@kernel
def _sequence_block(
    rows: tuple[Ints, Ints, Ints, Floats, Floats],
    rows_by_item: Ints,
    item_starts: Ints,
    closeness: Floats,
    first: int,
    last: int,
) -> RowBlock:
    """Return the graph's rows for the items from `first` up to `last`."""
    users, items, moments, as_source, as_target = rows
    lengths = np.zeros(last - first, np.int32)
    neighbours = np.zeros((last - first) * NEIGHBOURS, np.int32)
    links = np.zeros(len(neighbours), np.float32)
    sums = np.zeros(len(item_starts), np.float32)
    touched = np.zeros(len(item_starts), np.int32)  # the items whose sums are not zero
    size = 0
    for item in range(first, last):
        n_touched = 0
        for row in rows_by_item[item_starts[item] : item_starts[item + 1]]:
            for direction in (-1, 1):
                for distance in range(1, WINDOW + 1):
                    other = row + direction * distance
                    if not 0 <= other < len(users) or users[other] != users[row]:
                        break
                    link = as_source[row] * as_target[other] * closeness[WINDOW + moments[other] - moments[row]]
                    touched[n_touched] = items[other]  # kept only if the next line moves past it
                    n_touched += (sums[items[other]] == 0) & (link > 0)
                    sums[items[other]] += link
        sums[item] = 0
        end = size + NEIGHBOURS
        lengths[item - first] = pop_highest(sums, touched[:n_touched], neighbours[size:end], links[size:end])
        size += lengths[item - first]
    return lengths, neighbours[:size], links[:size]
