"""Turn a profile into a page of items. Every kind of list, with every method, goes through these stages."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Ints
from models.core.method import Profile, lookup
from models.ranking import ordering, reranking
from models.ranking.ordering import Ranking
from service.serving.loaded_model import LoadedModel
from service.serving.options import JoinedIds, Options
from service.serving.targets import ListTarget

_EXPLORATION_DRAWS = 64  # random items that may join the candidates of a list that explores


class Page(NamedTuple):
    """The part of a list that a request asked for."""

    listed: Ranking
    rejected: Ints | None  # the candidates that level 1 rejected, if there is one and explanations were asked for


def page(loaded: LoadedModel, target: ListTarget, options: Options) -> Page:
    """Choose candidates, score and reorder them, fill up with popular items, and cut out the page."""
    depth = options.depth
    from_offset = slice(options.offset, None)
    eligible = _eligible(loaded, target, options)
    boosted = loaded.matcher.match(options.boost, "boost") if options.boost else None
    random = _exploration_generator(target, options) if options.explore else None

    candidates = _candidates(loaded, target.profile, eligible, boosted, random, options)
    if not len(candidates):
        popular = ordering.fill(ordering.EMPTY, loaded.popularity, eligible, depth)
        return Page(popular.take(from_offset), None)

    scores = target.profile.score(candidates)
    ranked = ordering.order(candidates, scores)
    if boosted is not None:
        factors = np.where(boosted[ranked.items], options.boost_factor, 1)
        ranked = reranking.boost(ranked, factors)

    listed = ranked
    taste = loaded.taste if options.diversity else None
    if taste:
        listed = reranking.diversify(ranked, taste.take(ranked.items), float(options.diversity), depth)
    listed = ordering.fill(listed, loaded.popularity, eligible, depth)
    if random:
        explored = reranking.draw(ranked, _in_long_tail(loaded, ranked.items), random)
        listed = reranking.interleave(listed, explored, options.explore)

    rejected = None
    if options.explain and scores.accepted is not None:
        rejected = candidates[~scores.accepted]
    return Page(listed.take(from_offset), rejected)


def _exploration_generator(target: ListTarget, options: Options) -> np.random.Generator:
    """Return random numbers that are the same on every worker, for one seed and target."""
    return np.random.default_rng([options.seed, zlib.crc32(target.name.encode())])


def _eligible(loaded: LoadedModel, target: ListTarget, options: Options) -> Bools:
    """Mark the items that this list may hold."""
    if options.candidates is None:
        eligible = loaded.shown.copy()
    else:
        named = loaded.known(options.candidates)
        eligible = np.zeros_like(loaded.shown)
        eligible[named] = loaded.shown[named]
    if options.filter:
        eligible &= loaded.matcher.match(options.filter, "filter")
    if target.only is not None:
        allowed = np.zeros_like(eligible)
        allowed[np.concatenate(target.only)] = True
        eligible &= allowed
    for items in target.left_out:
        eligible[items] = False
    if options.exclude:
        excluded = loaded.known(_split_ids(loaded, options.exclude))
        eligible[excluded] = False
    return eligible


def _split_ids(loaded: LoadedModel, texts: Iterable[str]) -> Iterator[str]:
    """Yield the item ids in these texts. Joined ids such as `a,b` mean two items, unless one item has that id."""
    for text in texts:
        if isinstance(text, JoinedIds) and text not in loaded.indexes:
            yield from text.split(",")
        else:
            yield text


def _candidates(
    loaded: LoadedModel,
    profile: Profile,
    eligible: Bools,
    boosted: Bools | None,
    random: np.random.Generator | None,
    options: Options,
) -> Ints:
    """Return the items to score: those that the request names, or else those that the profile proposes."""
    if options.candidates is not None:
        return np.flatnonzero(eligible)
    candidates = profile.candidates(eligible)
    if boosted is not None and options.boost_factor != 1:
        # The items that gain need their own chance to become candidates. Under a factor below 1, that is the others.
        gaining = boosted if options.boost_factor > 1 else ~boosted
        candidates = _union(candidates, profile.candidates(eligible & gaining))
    if random and len(eligible):
        drawn = random.integers(len(eligible), size=_EXPLORATION_DRAWS)
        usable = eligible[drawn] & _in_long_tail(loaded, drawn)
        candidates = _union(candidates, drawn[usable])
    return candidates


def _union(items: Ints, more: Ints) -> Ints:
    """Return each item once, in the first array's type, for which the kernels are already compiled."""
    return np.union1d(items, more).astype(items.dtype)


def _in_long_tail(loaded: LoadedModel, items: Ints) -> Bools:
    return lookup(loaded.popularity, items) <= loaded.long_tail_likes
