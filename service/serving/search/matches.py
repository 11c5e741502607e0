"""Find the items that match a query, and weigh how well they do against how well they suit the user."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL, Scores, lookup, top
from models.ranking.reranking import normalised_scores
from service.serving.search import index, terms
from service.serving.segments import Segment

# The shares of a match's score that the user's taste and the item's popularity decide.
_TASTE = 0.4
_POPULARITY = 0.2


class Matches(NamedTuple):
    """The items that have every term of a query.

    relevance(i) = Σ weight(term, i) · ln(1 + items / items with the term), over the query's terms
    """

    relevance: Floats  # for each item; 0 where it does not match
    titles: list[Bools]  # marks the items whose title is the query, and then those whose title nearly is

    def best(self, eligible: Bools, popularity: Floats) -> Ints:
        """Return the eligible matches that are worth scoring, whoever asks."""
        items = np.flatnonzero(eligible)
        if len(items) <= POOL:
            return items
        scores = self.relevance[items] * (1 + _popularity_share(popularity, items))
        return items[top(scores, np.ones(len(items), bool), POOL // 2)]

    def weigh(self, items: Ints, scores: Scores, popularity: Floats) -> Scores:
        """Return the items' relevance, lowered by a poor fit. Level 1 rejects nothing that the user asked for."""
        taste = normalised_scores(scores.values)
        fit = 1 - _TASTE * (1 - taste) - _POPULARITY * (1 - _popularity_share(popularity, items))
        relevance = self.relevance[items]
        return Scores(relevance / relevance.max() * fit)


def find(segments: Sequence[Segment], n_items: int, query: str) -> Matches:
    """Match a query against the catalogue."""
    folded = terms.fold(query)
    relevance = _relevance(segments, n_items, terms.of_query(folded))
    titles = []
    for term in (index.exact_term(folded), index.loose_term(folded)):
        has_title = _weights(segments, n_items, term, as_prefix=False) > 0
        if has_title.any():
            titles.append(has_title)
            relevance[has_title] = max(relevance.max(), 1)  # a title may have no word at all
    return Matches(relevance, titles)


def _relevance(segments: Sequence[Segment], n_items: int, wanted: Sequence[str]) -> Floats:
    relevance = np.zeros(n_items, np.float32)
    has_all = np.ones(n_items, bool)
    for term in wanted:
        weights = _weights(segments, n_items, term, as_prefix=True)
        has_all &= weights > 0
        if not has_all.any():
            break
        relevance += weights * np.float32(np.log1p(n_items / np.count_nonzero(weights)))
    return relevance * has_all


def _weights(segments: Sequence[Segment], n_items: int, term: str, as_prefix: bool) -> Ints:
    """Return the term's weight in each item. As the start of a longer word it counts three quarters."""
    weights = np.zeros(n_items, np.uint8)
    for segment in segments:
        weights[segment.edited] = 0
        known = segment.terms
        whole, longer = known.find(term)
        weights[known.items[whole]] = known.weights[whole]
        if as_prefix:
            # With the unpickled type of an artifact's array, `at` takes 10 ms for 300,000 entries. With a view, 0.5 ms.
            np.maximum.at(weights, known.items[longer], known.weights[longer].view(np.uint8) // 4 * 3)
    return weights


def _popularity_share(popularity: Floats, items: Ints) -> Floats:
    """Return each item's likes on a logarithmic scale, from 0 to 1 for the most liked of them."""
    logarithms = np.log1p(lookup(popularity, items))
    return logarithms / max(logarithms.max(), 1)
