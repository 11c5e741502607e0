"""A request's boosts, matched against the catalogue."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from service.serving.loaded_model import LoadedModel
from service.serving.options import LEADING_FACTOR, Options


class MatchedBoost(NamedTuple):
    matches: Bools
    factor: float


def match(loaded: LoadedModel, options: Options) -> list[MatchedBoost]:
    """Return the boosts of both options, `boost` and `boosts`."""
    matcher = loaded.matcher_for(options, "boosts")
    matched = [
        MatchedBoost(matcher.match(boost.filter, f"boosts[{number}].filter"), boost.factor)
        for number, boost in enumerate(options.boosts)
    ]
    if options.boost:
        matcher = loaded.matcher_for(options, "boost")
        matched.append(MatchedBoost(matcher.match(options.boost, "boost"), options.boost_factor))
    return matched


def factors(boosts: list[MatchedBoost], items: Ints) -> Floats:
    """Return the product of the factors of the boosts that each item matches."""
    product = np.ones(len(items))
    for matches, factor in boosts:
        product[matches[items]] *= factor
    return product


def leading(boosts: list[MatchedBoost]) -> list[Bools]:
    """Mark the items that go ahead of all others, for each factor that is high enough, the highest first."""
    by_factor = defaultdict(list)
    for matches, factor in boosts:
        if factor >= LEADING_FACTOR:
            by_factor[factor].append(matches)
    return [np.logical_or.reduce(by_factor[factor]) for factor in sorted(by_factor, reverse=True)]


def gaining(boosts: list[MatchedBoost]) -> list[Bools]:
    """Mark the items that each of the other boosts favours. A factor under 1 favours those that do not match."""
    lifted = [matches for matches, factor in boosts if 1 < factor < LEADING_FACTOR]
    return lifted + [~matches for matches, factor in boosts if factor < 1]
