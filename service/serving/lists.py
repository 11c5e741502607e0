"""The stages from a profile to a page of items, for every kind of list and every method."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Ints
from models.core.method import Profile, lookup
from models.ranking import ordering, reranking
from models.ranking.ordering import Ranking
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options

_WILD_CARDS = 64


class Subject(NamedTuple):
    """Whom or what a list is for."""

    name: str  # seeds exploration, so that two users explore different items
    profile: Profile
    seen: Sequence[Ints]
    source: str | None = None  # where the list is not the method's


class Page(NamedTuple):
    listed: Ranking
    rejected: Ints | None  # by level 1, if the method has one


def page(loaded: LoadedModel, subject: Subject, options: Options) -> Page:
    profile, depth = subject.profile, options.depth
    eligible = _eligible(loaded, subject.seen, options)
    boosted = loaded.matcher.match(options.boost, "boost") if options.boost else None
    random = np.random.default_rng([options.seed, zlib.crc32(subject.name.encode())]) if options.explore else None
    items = _pool(loaded, profile, eligible, boosted, random, options)
    if not len(items):
        return Page(
            ordering.fill(ordering.EMPTY, loaded.popularity, eligible, depth).take(slice(options.offset, None)), None
        )

    scores = profile.score(items)
    listed = pool = ordering.order(items, scores)
    if boosted is not None:
        listed = pool = reranking.boost(pool, np.where(boosted[pool.items], options.boost_factor, 1))
    if options.diversity and (taste := loaded.taste):
        listed = reranking.diversify(pool, taste.take(pool.items), float(options.diversity), depth)
    listed = ordering.fill(listed, loaded.popularity, eligible, depth)
    if random:
        listed = reranking.interleave(
            listed, reranking.draw(pool, _in_tail(loaded, pool.items), random), options.explore
        )
    rejected = items[~scores.accepted] if options.explain and scores.accepted is not None else None
    return Page(listed.take(slice(options.offset, None)), rejected)


def _eligible(loaded: LoadedModel, seen: Sequence[Ints], options: Options) -> Bools:
    if options.candidates is None:
        eligible = loaded.shown.copy()
    else:
        eligible, named = np.zeros_like(loaded.shown), loaded.known(options.candidates)
        eligible[named] = loaded.shown[named]
    if options.filter:
        eligible &= loaded.matcher.match(options.filter, "filter")
    if not options.include_seen:
        for items in seen:
            eligible[items] = False
    if options.exclude:
        # An id may hold a comma, so `a,b` means two items only if it is not one.
        ids = (part for text in options.exclude for part in ([text] if text in loaded.indexes else text.split(",")))
        eligible[loaded.known(ids)] = False
    return eligible


def _pool(
    loaded: LoadedModel,
    profile: Profile,
    eligible: Bools,
    boosted: Bools | None,
    random: np.random.Generator | None,
    options: Options,
) -> Ints:
    if options.candidates is not None:
        return np.flatnonzero(eligible)
    items = profile.candidates(eligible)
    if boosted is not None and options.boost_factor != 1:  # the items that gain need their own chance to get in
        items = _union(items, profile.candidates(eligible & (boosted == (options.boost_factor > 1))))
    if random and len(eligible):
        drawn = random.integers(len(eligible), size=_WILD_CARDS)
        items = _union(items, drawn[eligible[drawn] & _in_tail(loaded, drawn)])
    return items


def _union(items: Ints, more: Ints) -> Ints:
    both = np.sort(np.concatenate([items, more], dtype=items.dtype))
    return both[np.diff(both, prepend=-1) > 0]


def _in_tail(loaded: LoadedModel, items: Ints) -> Bools:
    return lookup(loaded.popularity, items) <= loaded.tail_likes
