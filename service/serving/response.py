"""A page in the API's terms: ids, sources, predicted ratings and explanations."""

from typing import Any

from models.core.data import Ints
from models.core.method import Explanation, Profile
from models.ranking.ordering import Tier
from service.serving.lists import Page, Subject
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options


def predicted(loaded: LoadedModel, profile: Profile, items: Ints) -> list[float | None]:
    ratings = profile.predict(items) if len(items) else None
    if ratings is None:
        return [None] * len(items)
    low, high = loaded.scale.low, loaded.scale.high
    return [low if rating < low else high if rating > high else rating for rating in _rounded(ratings, 1e3)]


def _rounded(values: Any, steps: float) -> list[float]:
    return [round(value * steps) / steps for value in values.tolist()]


def describe(loaded: LoadedModel, subject: Subject, page: Page, options: Options) -> list[dict[str, Any]]:
    profile, listed = subject.profile, page.listed
    sources = (profile.fallback or subject.source or loaded.method, "outside-taste", "popular", "explore")  # by tier
    columns = listed.items.tolist(), _rounded(listed.scores, 1e6), predicted(loaded, profile, listed.items)
    items = [
        {"item_id": loaded.item_ids[item], "score": score, "predicted_rating": rating, "source": sources[tier]}
        for item, score, rating, tier in zip(*columns, listed.tiers.tolist(), strict=True)
    ]
    if options.explain:
        for item, explanation in zip(items, _explanations(loaded, profile, page), strict=True):
            item["explanation"] = explanation
    return items


def _explanations(loaded: LoadedModel, profile: Profile, page: Page) -> list[dict[str, Any]]:
    scored = page.listed.items[page.listed.tiers != Tier.POPULAR]
    reasons = dict(zip(scored.tolist(), profile.explain(scored), strict=True)) if len(scored) else {}
    rejected = None if page.rejected is None else set(page.rejected.tolist())
    return [
        {
            "items": [loaded.item_ids[other] for other in reasons.get(item, Explanation()).items],
            "attributes": [
                {"name": name, "value": value} for name, value in reasons.get(item, Explanation()).attributes
            ],
            "level1": None
            if rejected is None or item not in reasons
            else "rejected"
            if item in rejected
            else "accepted",
        }
        for item in page.listed.items.tolist()
    ]
