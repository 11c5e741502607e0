"""Order a list's eligible items, one block at a time and only as far as they are needed."""

import zlib
from collections.abc import Iterator

import numpy as np

from models.core.data import Bools, Ints
from models.core.method import lookup
from models.ranking import diversity, ordering, reranking
from models.ranking.ordering import EMPTY, Ranking
from service.serving import boosts
from service.serving.loaded_model import LoadedModel
from service.serving.options import MAX_DEPTH, Options
from service.serving.search.matches import Matches
from service.serving.targets import ListTarget

_EXPLORATION_DRAWS = 64  # random items that may join the candidates of a list that explores
_ENOUGH_BOOSTED = 50  # with so many of a boost's items among the candidates, no more are sought
_REFILLS = 3  # how often new candidates are sought when limits have used up the last ones


class Pools:
    """Ranks the items of one list. A *pool* is some candidates, scored and in order."""

    def __init__(
        self, loaded: LoadedModel, target: ListTarget, options: Options, eligible: Bools, found: Matches | None
    ) -> None:
        self.eligible = eligible
        self._loaded = loaded
        self._target = target
        self._options = options
        self._found = found
        self._boosts = boosts.match(loaded, options)
        self._taste = loaded.taste if options.diversity else None
        self._rejected: list[Ints] = []
        self._main_pool: Ranking | None = None

    def blocks(self, available: Bools) -> Iterator[Ranking]:
        """Yield the list in blocks, best first: exact titles, the matches of high boosts, and then all items.

        An item may come again. The caller unmarks in `available` what it has listed or cannot list.
        """
        titles = self._found.titles if self._found else []
        for members in [*titles, *boosts.leading(self._boosts)]:
            yield from self._diversified(self._pool(self.eligible & members))
            yield from self._remainder(available, members)
        yield from self._diversified(self.main_pool())
        yield from self._remainder(available, self.eligible)

    def main_pool(self) -> Ranking:
        """Return the pool of all eligible items."""
        if self._main_pool is None:
            drawn = self._long_tail_sample() if self._options.explore else None
            self._main_pool = self._pool(self.eligible, drawn)
        return self._main_pool

    def best(self, members: Bools) -> int | None:
        """Return the best of these eligible items, if there is any."""
        pool = self.main_pool()
        ranked = pool.take(members[pool.items])
        if not len(ranked.items):
            ranked = ordering.fill(self._pool(members), self._loaded.popularity, members, 1)
        return int(ranked.items[0]) if len(ranked.items) else None

    def explored(self) -> Ranking:
        """Return the main pool's items from the long tail, in a random order that favours the better ones."""
        pool = self.main_pool()
        return reranking.draw(pool, self._in_long_tail(pool.items), self._random(1)) if len(pool.items) else EMPTY

    def rejected(self) -> Ints | None:
        """Return the candidates that level 1 has rejected so far, or None if it has judged none."""
        return np.concatenate(self._rejected) if self._rejected else None

    def _pool(self, members: Bools, extra: Ints | None = None) -> Ranking:
        candidates = self._candidates(members, extra)
        if not len(candidates):
            return EMPTY
        scores = self._target.profile.score(candidates)
        if scores.accepted is not None:
            self._rejected.append(candidates[~scores.accepted])
        if self._found:
            scores = self._found.weigh(candidates, scores, self._loaded.popularity)
        if self._boosts:
            scores = reranking.boost(scores, boosts.factors(self._boosts, candidates))
        pool = ordering.order(candidates, scores)
        return reranking.sink(pool, self._target.ignored) if self._target.ignored else pool

    def _candidates(self, members: Bools, extra: Ints | None) -> Ints:
        """Return the members to score: all if the request names them, or else those that are proposed."""
        if self._options.candidates is not None:
            return np.flatnonzero(members)
        profile = self._target.profile
        candidates = profile.candidates(members)
        if self._found:
            candidates = _union(candidates, self._found.best(members, self._loaded.popularity))
        for gaining in boosts.gaining(self._boosts):
            if np.count_nonzero(gaining[candidates]) < _ENOUGH_BOOSTED:
                candidates = _union(candidates, profile.candidates(members & gaining))
        if self._taste:
            for vicinity in diversity.near_neglected_likes(self._taste, self._target.likes, candidates, members):
                candidates = _union(candidates, profile.candidates(vicinity))
        return candidates if extra is None else _union(candidates, extra)

    def _diversified(self, pool: Ranking) -> Iterator[Ranking]:
        """Yield the pool. With diversity, yield ever longer starts of it, since each place takes time."""
        if not self._taste or not len(pool.items):
            yield pool
            return
        vectors = self._taste.take(pool.items)
        likes = diversity.like_vectors(self._taste, self._target.likes)
        count = self._options.depth
        while True:
            yield diversity.diversify(pool, vectors, likes, float(self._options.diversity), count)
            if count >= len(pool.items):
                return
            count *= 4

    def _remainder(self, available: Bools, members: Bools) -> Iterator[Ranking]:
        """Yield the members that their first pool has left available. The last resort is popularity."""
        is_limited = bool(self._options.limit_per)
        for _ in range(_REFILLS if is_limited else 0):
            yield from self._diversified(self._pool(available & members))
        count = MAX_DEPTH if is_limited else self._options.depth
        while (left := available & members).any():
            yield ordering.fill(EMPTY, self._loaded.popularity, left, count)

    def _long_tail_sample(self) -> Ints:
        if not len(self.eligible):
            return EMPTY.items
        drawn = np.unique(self._random(0).integers(len(self.eligible), size=_EXPLORATION_DRAWS))
        return drawn[self.eligible[drawn] & self._in_long_tail(drawn)]

    def _in_long_tail(self, items: Ints) -> Bools:
        return lookup(self._loaded.popularity, items) <= self._loaded.long_tail_likes

    def _random(self, stream: int) -> np.random.Generator:
        """Return random numbers that are the same on every worker, for one seed and target."""
        return np.random.default_rng([self._options.seed, zlib.crc32(self._target.name.encode()), stream])


def _union(items: Ints, more: Ints) -> Ints:
    """Join two arrays of distinct items, in the first one's type, for which the kernels are already compiled."""
    return np.concatenate([items, more[~np.isin(more, items, kind="table")]], dtype=items.dtype)
