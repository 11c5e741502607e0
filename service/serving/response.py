"""Describe a page of items in the API's terms: ids, sources, predicted ratings and explanations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation, Profile
from models.ranking.ordering import Tier
from service.serving.lists import Page
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.targets import ListTarget

_RATING_DECIMALS = 3
_SCORE_DECIMALS = 6


def describe(loaded: LoadedModel, target: ListTarget, page: Page, options: Options) -> list[dict[str, Any]]:
    """Return the `items` of a response."""
    listed = page.listed
    own_source = target.profile.fallback or target.source or loaded.method
    sources = (own_source, "outside-taste", "popular", "explore", "pinned")  # in the order of `Tier`
    scores = _rounded(listed.scores, _SCORE_DECIMALS)
    ratings = predicted_ratings(loaded, target.profile, listed.items)
    items = [
        {"item_id": loaded.item_ids[item], "score": score, "predicted_rating": rating, "source": sources[tier]}
        for item, score, rating, tier in zip(listed.items.tolist(), scores, ratings, listed.tiers.tolist(), strict=True)
    ]
    if options.explain:
        explanations = _explanations(loaded, target.profile, page)
        for item, explanation in zip(items, explanations, strict=True):
            item["explanation"] = explanation
    return items


def predicted_ratings(loaded: LoadedModel, profile: Profile, items: Ints) -> list[float | None]:
    """Return each item's predicted rating, rounded and within the scale, or None if the method predicts none."""
    predicted = profile.predict(items) if len(items) else None
    if predicted is None:
        return [None] * len(items)
    low = loaded.scale.low
    high = loaded.scale.high
    ratings: list[float | None] = []
    for rating in _rounded(predicted, _RATING_DECIMALS):
        if rating < low:
            rating = low
        elif rating > high:
            rating = high
        ratings.append(rating)
    return ratings


def add_member_ratings(
    loaded: LoadedModel, members: Mapping[str, Profile], page: Page, items: list[dict[str, Any]]
) -> None:
    """Give each of a group's items the predicted rating of each member, by user id, and the mean of those."""
    by_member = [predicted_ratings(loaded, profile, page.listed.items) for profile in members.values()]
    by_item = zip(*by_member, strict=True)
    for item, ratings in zip(items, by_item, strict=True):
        if None in ratings:
            item["predicted_rating"] = None
        else:
            item["predicted_rating"] = round(sum(ratings) / len(ratings), _RATING_DECIMALS)
        item["predicted_ratings"] = dict(zip(members, ratings, strict=True))


def _rounded(values: Floats, decimals: int) -> list[float]:
    factor = 10.0**decimals
    return [round(value * factor) / factor for value in values.tolist()]


def _explanations(loaded: LoadedModel, profile: Profile, page: Page) -> list[dict[str, Any]]:
    """Return each listed item's explanation. It is empty for a pinned item, and for one that only fills the list."""
    scored = page.listed.items[~np.isin(page.listed.tiers, [Tier.POPULAR, Tier.PINNED])]
    by_item = {}
    if len(scored):
        by_item = dict(zip(scored.tolist(), profile.explain(scored), strict=True))

    verdicts = {}
    if page.rejected is not None:
        rejected = set(page.rejected.tolist())
        verdicts = {item: "rejected" if item in rejected else "accepted" for item in by_item}

    described = []
    for item in page.listed.items.tolist():
        explanation = by_item.get(item, Explanation())
        described.append(
            {
                "items": [loaded.item_ids[other] for other in explanation.items],
                "attributes": [{"name": name, "value": value} for name, value in explanation.attributes],
                "level1": verdicts.get(item),
            }
        )
    return described
