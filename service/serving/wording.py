"""A page in the API's terms: ids, sources, predicted ratings and explanations."""

from typing import Any

from models.data import Ints
from models.method import Explanation, Profile
from models.ranking import Tier
from service.serving.lists import Page, Subject
from service.serving.options import Options
from service.serving.served import Served


def predicted(served: Served, profile: Profile, items: Ints) -> list[float | None]:
    ratings = profile.predict(items) if len(items) else None
    if ratings is None:
        return [None] * len(items)
    low, high = served.scale.low, served.scale.high
    return [low if rating < low else high if rating > high else rating for rating in _rounded(ratings, 1e3)]


def _rounded(values: Any, steps: float) -> list[float]:
    return [round(value * steps) / steps for value in values.tolist()]


def describe(served: Served, subject: Subject, page: Page, options: Options) -> list[dict[str, Any]]:
    profile, listed = subject.profile, page.listed
    sources = (profile.fallback or subject.source or served.method, "outside-taste", "popular", "explore")  # by tier
    columns = listed.items.tolist(), _rounded(listed.scores, 1e6), predicted(served, profile, listed.items)
    items = [
        {"item_id": served.item_ids[item], "score": score, "predicted_rating": rating, "source": sources[tier]}
        for item, score, rating, tier in zip(*columns, listed.tiers.tolist(), strict=True)
    ]
    if options.explain:
        for item, explanation in zip(items, _explanations(served, profile, page), strict=True):
            item["explanation"] = explanation
    return items


def _explanations(served: Served, profile: Profile, page: Page) -> list[dict[str, Any]]:
    scored = page.listed.items[page.listed.tiers != Tier.POPULAR]
    reasons = dict(zip(scored.tolist(), profile.explain(scored), strict=True)) if len(scored) else {}
    rejected = None if page.rejected is None else set(page.rejected.tolist())
    return [
        {
            "items": [served.item_ids[other] for other in reasons.get(item, Explanation()).items],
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
