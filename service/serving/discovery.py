"""Lists that are not one user's recommendations: trending, similar and complementary items, and similar users."""

from typing import Any

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import ScoredCatalogue, lookup
from models.ranking import ordering
from service.data import similarity_reports
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import Answer, Recommender, build_answer, checked_scale
from service.serving.targets import ListTarget, with_histories
from service.store import Store
from storage.data import aliases, deletions, items, users
from storage.operations.state import Revisions


def trending(recommender: Recommender, options: Options, revisions: Revisions) -> Answer:
    """List the items with the most recent likes. Until there is a model, list the most liked ones."""
    loaded = recommender.model_cache.get(revisions, options.model)
    source = "trending" if loaded.version else "popular"
    target = ListTarget(name="", profile=ScoredCatalogue(loaded.artifact.trend), source=source)
    return build_answer(recommender.store, loaded, target, options, {})


def together(
    recommender: Recommender, item_id: str, user_id: str | None, options: Options, revisions: Revisions
) -> Answer:
    """List what goes with this item in one order. `revisions` must be the user's, if there is one."""
    loaded = recommender.model_cache.get(revisions, options.model, user_id)
    _existing_item(recommender.store, loaded, item_id)
    return recommender.for_session(user_id, (), options._replace(basket=(item_id,)), revisions, item_id=item_id)


def _existing_item(store: Store, loaded: LoadedModel, item_id: str) -> Ints:
    """Return an array of the item's index, or an empty one if the item is newer than this revision."""
    item = loaded.known([item_id])
    if not loaded.shown[item].any():
        with store.connect() as connection:
            items.get(connection, item_id)  # raises for a deleted or unknown item; a hidden one has neighbours
    return item


def similar_items(
    recommender: Recommender, item_id: str, user_id: str | None, options: Options, revisions: Revisions
) -> Answer:
    """List the items that are most like this one, without those that the user has seen.

    Similarity is the user's personal metric if their reports show one. Otherwise it rests on ratings and content.
    """
    loaded = recommender.model_cache.get(revisions, options.model)
    item = _existing_item(recommender.store, loaded, item_id)

    metric = None
    if user_id and len(item):
        metric = similarity_reports.personal_metric(recommender.store, loaded, user_id)
    if metric:
        profile = ScoredCatalogue(metric.similarities(item[0], loaded.n_items))
    else:
        profile = _score_by_similarity(loaded, item)

    target = ListTarget(name=item_id, profile=profile, left_out=[item], source="similar")
    if user_id:
        checked_scale(options, revisions)
        target = with_histories(loaded, target, [recommender.history(loaded, user_id, revisions)], options)
        target = target._replace(likes=item[:0])  # the list is about the item, and not about all that the user likes
    other_fields = {"item_id": item_id, "subset": metric.names if metric else None}
    return build_answer(recommender.store, loaded, target, options, other_fields)


def _score_by_similarity(loaded: LoadedModel, item: Ints) -> ScoredCatalogue:
    """Score the catalogue by similarity to the item, or by popularity if the model knows nothing about it."""
    if loaded.similarity_index and len(item):
        similarities = loaded.similarity_index.item_similarities(loaded.model, item[0], loaded.n_items)
        if similarities.any():
            return ScoredCatalogue(similarities)
    profile = ScoredCatalogue(lookup(loaded.popularity, np.arange(loaded.n_items)))
    profile.fallback = "popular"
    return profile


def similar_users(recommender: Recommender, user_id: str, options: Options, revisions: Revisions) -> dict[str, Any]:
    """List the users whose likes, as they were at training, are nearest to this user's current likes."""
    loaded = recommender.model_cache.get(revisions, options.model)
    with recommender.store.connect() as connection:
        users.get(connection, user_id)  # raises for an unknown user
        deleted = set(deletions.users_after(connection, loaded.last_deletion))

    neighbours = []
    if loaded.similarity_index:
        user = recommender.history(loaded, user_id, revisions)
        scores = loaded.similarity_index.user_similarities(loaded.model, user.history)
        neighbours = _nearest_users(recommender.store, loaded, scores, deleted | {user_id}, options.depth)
    return {"user_id": user_id, "model_version": loaded.version, "items": neighbours[options.offset : options.depth]}


def _nearest_users(
    store: Store, loaded: LoadedModel, scores: Floats, excluded: set[str], count: int
) -> list[dict[str, Any]]:
    """Return the users with the highest scores, without the excluded ones and those who were merged into others."""
    while True:
        nearest = ordering.fill(ordering.EMPTY, scores, scores > 0, 2 * (count + len(excluded)))
        by_id = {loaded.artifact.user_ids[user]: float(scores[user]) for user in nearest.items}
        with store.connect() as connection:
            merged = aliases.targets(connection, by_id.keys() - excluded)
        excluded = excluded | merged.keys()
        if not merged or len(by_id.keys() - excluded) >= count:
            break
    kept = {user_id: score for user_id, score in by_id.items() if user_id not in excluded}
    return [{"user_id": user_id, "score": min(round(score, 4), 1)} for user_id, score in kept.items()]
