"""What the item-to-item signals share: a graph of each item's strongest links to others, over the whole catalogue."""

from typing import NamedTuple, Self

import numpy as np

from models.core.data import Floats, Ints
from models.methods.cascade.signals.signal import Signal
from models.methods.cascade.user_context import Candidates, UserContext
from models.methods.cascade.weighted_history import VIEWS
from models.numerics.kernels import brief_kernel
from models.numerics.sparse import CsrArrays, Graph

NEIGHBOURS = 150
VOTING_NEIGHBOURS = 50  # how far down each history item's links to look for candidates
FLOOR = 0.02  # added to a sum before its logarithm is taken


class Links(NamedTuple):
    """The links from a history to some candidates."""

    rows: Ints  # of the history
    columns: Ints  # of the candidates
    values: Floats


class GraphSignal(Signal):
    """The history's links to a candidate: their weighted sum in each view, and whether they are many or strong.

    The last three outputs are the strongest link, the number of links and the sum of their roots. All are logarithms.
    """

    outputs = (*VIEWS, "strongest", "count", "roots")

    graph: CsrArrays  # each row is sorted, strongest first

    @classmethod
    def of(cls, graph: CsrArrays) -> Self | None:
        """Return the signal, scaled so that a typical item's strongest link is 1. Return None for an empty graph."""
        has_links = np.diff(graph.starts) > 0
        strongest = graph.values[graph.starts[:-1][has_links]]
        if not (strongest > 0).any():
            return None
        typical = np.median(strongest[strongest > 0])
        return cls(CsrArrays(graph.starts, graph.columns, graph.values / typical))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        links = _links(self.graph.arrays, user.weighted.items, candidates.places)
        return np.log(_totals(links, user.weighted.weights, len(candidates.items)))

    def explain(self, user: UserContext, candidates: Candidates, slopes: Floats) -> Floats:
        """Each link gets its share of the sums, and the last three outputs count as the sum of the first view."""
        weights = user.weighted.weights
        links = _links(self.graph.arrays, user.weighted.items, candidates.places)
        sums = _totals(links, weights, len(candidates.items))[: len(VIEWS)]
        of_views = slopes[: len(VIEWS)].copy()
        of_views[0] += slopes[len(VIEWS) :].sum(axis=0)
        dense = np.zeros_like(candidates.cosines)
        dense[links.rows, links.columns] = links.values
        return dense * (weights.T @ (of_views / sums))

    def add_votes(self, history: Ints, weights: Floats, votes: Floats) -> None:
        """Add the history's strongest links, times its weights, to the votes of the items that they lead to."""
        _add_votes(self.graph.arrays, history, weights, votes)


@brief_kernel
def _links(graph: Graph, history: Ints, places: Ints) -> Links:
    starts, targets, values = graph
    most = 1
    for source in history:
        if source < len(starts) - 1:
            most += starts[source + 1] - starts[source]
    links = Links(np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.float32))
    count = np.uint64(0)
    for row, source in enumerate(history):
        if source < len(starts) - 1:
            for entry in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                place = places[np.uint32(targets[entry])]
                links.rows[count] = row  # kept only if the count moves past it
                links.columns[count] = place - 1
                links.values[count] = values[entry]
                count += np.uint64(place > 0)
    return Links(links.rows[:count], links.columns[:count], links.values[:count])


@brief_kernel
def _totals(links: Links, weights: Floats, n_candidates: int) -> Floats:
    n_views = len(VIEWS)
    totals = np.zeros((n_views + 3, n_candidates), np.float32)
    for at in range(len(links.rows)):
        row = np.uint32(links.rows[at])
        column = np.uint32(links.columns[at])
        link = links.values[at]
        for view in range(n_views):
            totals[view, column] += weights[view, row] * link
        if link > 0 and weights[0, row] > 0:
            totals[n_views, column] = max(totals[n_views, column], link)
            totals[n_views + 1, column] += np.float32(FLOOR)
            totals[n_views + 2, column] += weights[0, row] * np.sqrt(link)
    return np.maximum(totals, np.float32(0)) + np.float32(FLOOR)


@brief_kernel
def _add_votes(graph: Graph, history: Ints, weights: Floats, votes: Floats) -> None:
    starts, columns, values = graph
    for row, source in enumerate(history):
        if source < len(starts) - 1:
            end = min(starts[source] + VOTING_NEIGHBOURS, starts[source + 1])
            for entry in range(np.uint64(starts[source]), np.uint64(end)):
                votes[np.uint32(columns[entry])] += weights[row] * values[entry]
