"""Give out a list's places: to pinned items, to explored ones and to ranked ones, within the limits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Bools
from models.ranking.ordering import EMPTY, Ranking, Tier
from service.serving.filters.matching import Matcher
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.pools import Pools


class _Entry(NamedTuple):
    item: int
    score: float
    tier: int


class _Availability:
    """Marks the items that can still be listed: eligible, not listed yet, and within every limit."""

    def __init__(self, matcher: Matcher, eligible: Bools, limits: Iterable[tuple[str, int]]) -> None:
        self.mask = eligible.copy()
        self._matcher = matcher
        self._limits = dict(limits)
        self._counts = Counter[Any]()
        for name in self._limits:
            matcher.check_attribute(name, "limit_per")

    def take(self, item: int) -> None:
        """Note that the item is listed."""
        self.mask[item] = False
        for name, most in self._limits.items():
            for value in self._matcher.values_of(item, name):
                self._counts[name, value] += 1
                if self._counts[name, value] == most:
                    self.mask &= ~self._matcher.with_value(name, value)

    def entries(self, blocks: Iterable[Ranking]) -> Iterator[_Entry]:
        """Yield and take each item of the blocks that is available when its turn comes."""
        for block in blocks:
            for position, item in enumerate(block.items.tolist()):
                if self.mask[item]:
                    self.take(item)
                    yield _Entry(item, block.scores.item(position), block.tiers.item(position))


def fill(loaded: LoadedModel, pools: Pools, options: Options, depth: int) -> Ranking:
    """Return the first `depth` items of the list."""
    if not (options.pins or options.limit_per or options.explore):
        return _first(pools, depth)

    available = _Availability(loaded.matcher_for(options, "limit_per"), pools.eligible, options.limit_per)
    pinned = _reserve_pins(loaded, pools, options, available)
    ranked = available.entries(pools.blocks(available.mask))
    explored = available.entries([pools.explored()] if options.explore else [])
    listed = []
    for place in range(1, depth + 1):
        # A pin beyond the end of a short list moves up to that end.
        others = chain(explored if _explores(place, options.explore) else (), ranked, map(pinned.pop, sorted(pinned)))
        entry = pinned.pop(place, None) or next(others, None)
        if entry is None:
            break
        listed.append(entry)
    if not listed:
        return EMPTY
    items, scores, tiers = zip(*listed, strict=True)
    return Ranking(np.array(items, np.int32), np.array(scores), np.array(tiers, np.int8))


def _first(pools: Pools, depth: int) -> Ranking:
    """Return the first items of the pools, as they come."""
    available = pools.eligible.copy()
    listed = EMPTY
    for block in pools.blocks(available):
        listed = listed.followed_by(block.take(available[block.items])) if len(listed.items) else block
        if len(listed.items) >= depth:
            break
        available[block.items] = False
    return listed.take(slice(depth))


def _reserve_pins(loaded: LoadedModel, pools: Pools, options: Options, available: _Availability) -> dict[int, _Entry]:
    """Take an item for each pin that can have one, and return them by place. Named items go before best matches."""
    matcher = loaded.matcher_for(options, "pins")
    pinned = {}
    for number, pin in sorted(enumerate(options.pins), key=lambda pair: (pair[1].item_id is None, pair[1].position)):
        if pin.item_id is None:
            item = pools.best(available.mask & matcher.match(pin.filter or "", f"pins[{number}].filter"))
        else:
            item = next(iter(loaded.known([pin.item_id]).tolist()), None)
        if item is not None and available.mask[item]:
            available.take(item)
            pinned[pin.position] = _Entry(item, 0, Tier.PINNED)
    return pinned


def _explores(place: int, share: float) -> bool:
    """Return whether this place, counted from 1, is one of the evenly spaced `share` that explore."""
    # 100 × 0.29 is just under 29 in floating point.
    return int(place * share + 1e-9) > int((place - 1) * share + 1e-9)
