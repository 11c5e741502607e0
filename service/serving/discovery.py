"""Trending items, similar items and similar users."""

from typing import Any

import numpy as np

from models.core.method import ScoredCatalogue, lookup
from models.ranking import ordering
from service.data import similarity_reports
from service.serving.lists import Subject
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import Answer, Recommender, answer
from storage.data import deletions, items, users
from storage.operations.state import Revisions


def trending(recommender: Recommender, options: Options, revisions: Revisions) -> Answer:
    loaded = recommender.model_cache.get(revisions, options.model)
    source = "trending" if loaded.version else "popular"
    return answer(loaded, Subject("", ScoredCatalogue(loaded.bundle.trend), [], source), options, {})


def similar_items(
    recommender: Recommender, item_id: str, user_id: str | None, options: Options, revisions: Revisions
) -> Answer:
    """By the user's own sense of similarity if their reports show one; else by ratings and content together."""
    loaded = recommender.model_cache.get(revisions, options.model)
    item, count = loaded.known([item_id]), len(loaded.shown)
    if not loaded.shown[item].any():
        with recommender.store.connect() as connection:
            items.get(connection, item_id)  # a hidden item has neighbours; a deleted or unknown one is not found
    sense = similarity_reports.personal_metric(recommender.store, loaded, user_id) if user_id and len(item) else None
    if sense:
        profile = ScoredCatalogue(sense.similarities(item[0], count))
    elif loaded.taste and (vector := loaded.taste.take(item)).any():
        profile = ScoredCatalogue(loaded.taste.similarities(vector[0], count))
    else:
        profile = _most_liked(loaded)
    heading = {"item_id": item_id, "subset": sense.names if sense else None}
    return answer(loaded, Subject(item_id, profile, [item], "similar"), options._replace(include_seen=False), heading)


def _most_liked(loaded: LoadedModel) -> ScoredCatalogue:
    profile = ScoredCatalogue(lookup(loaded.popularity, np.arange(len(loaded.shown))))
    profile.fallback = "popular"
    return profile


def similar_users(recommender: Recommender, user_id: str, options: Options, revisions: Revisions) -> dict[str, Any]:
    """The user's current likes against every other user's as they were at training."""
    loaded, listed = recommender.model_cache.get(revisions, options.model), []
    with recommender.store.connect() as connection:
        users.get(connection, user_id)
        gone = {user_id, *deletions.users_since(connection, loaded.taken_at)}
    if loaded.similarity_index:
        scores = loaded.similarity_index.user_similarities(loaded.model, recommender.history(loaded, user_id))
        nearest = ordering.fill(ordering.EMPTY, scores, scores > 0, options.depth + len(gone))
        named = ((loaded.bundle.user_ids[user], min(round(float(scores[user]), 4), 1)) for user in nearest.items)
        listed = [{"user_id": other, "score": score} for other, score in named if other not in gone]
    return {"user_id": user_id, "model_version": loaded.version, "items": listed[options.offset : options.depth]}
