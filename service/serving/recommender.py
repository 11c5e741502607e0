"""Answer requests for lists and predicted ratings, from the users' histories as they are now."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache

from models.ranking.groups import Group
from models.ranking.ordering import Tier
from service.data import scale
from service.serving import item_attributes, lists, response, targets, unsaved_rows
from service.serving.loaded_model import LoadedModel
from service.serving.model_cache import ModelCache
from service.serving.options import Options
from service.serving.seen_cache import SeenCache
from service.serving.targets import ListTarget
from service.serving.user_history import UserHistory
from service.store import Store
from storage.data import histories, impressions
from storage.operations import state
from storage.operations.state import Revisions

_CACHE_BYTES = 16 * 2**20
_MAX_ENTRY_BYTES = _CACHE_BYTES // 16
_OVERHEAD_BYTES = 1024  # about what an entry's key and bookkeeping take


class Answer(NamedTuple):
    """The body of a list's response, with what monitoring needs to know about it."""

    json: bytes
    personal: bool  # whether the list begins with the method's own choice, and not with a fallback
    version: int | None = None
    stored_user: str | None = None  # whose list it is, if the store has that user


class _CacheEntry(NamedTuple):
    answer: Answer
    size: int  # in bytes


def build_answer(
    store: Store,
    loaded: LoadedModel,
    target: ListTarget,
    options: Options,
    other_fields: Mapping[str, Any],
    stored_user: str | None = None,
) -> Answer:
    """Make the target's list, and encode it with the response's other fields."""
    page = lists.page(loaded, target, options)
    items = response.describe(loaded, target, page, options)
    if isinstance(target.profile, Group):
        members = dict(zip(other_fields["user_ids"], target.profile.members, strict=True))
        response.add_member_ratings(loaded, members, page, items)
    if options.attributes:
        item_attributes.add(store, items, options.attributes)
    first_tier = next((tier for tier in page.listed.tiers.tolist() if tier != Tier.PINNED), Tier.POPULAR)
    personal = not target.profile.fallback and first_tier != Tier.POPULAR
    body = orjson.dumps({**other_fields, "model_version": loaded.version, "items": items})
    return Answer(body, personal, loaded.version, stored_user)


def checked_scale(options: Options, revisions: Revisions) -> scale.RatingScale:
    """Return the store's current scale. Raises InvalidError if the options name a kind of row that it lacks."""
    current = scale.parse(revisions.scale)
    for kind in options.hide_after or ():
        current.check_kind(kind, "hide_after")
    return current


class Recommender:
    """One process's way in to serving. It holds the loaded models, and a cache of users' lists.

    With `warm`, it prepares every kind of answer when it loads a version. A single answer does not need that.
    """

    def __init__(self, store: Store, warm: bool = True) -> None:
        self.store = store
        self.model_cache = ModelCache(store, warm)
        self.seen_cache = SeenCache(store)
        self._answers = LRUCache[Hashable, _CacheEntry](_CACHE_BYTES, lambda entry: entry.size)
        self._answers_lock = threading.Lock()

    def revisions(self, user_id: str | None = None) -> Revisions:
        """Read the counters that say how current an answer must be."""
        return state.revisions(self.store, user_id)

    def is_ready(self) -> bool:
        """Return whether a model is loaded, or none is trained yet. Raises if the database does not answer.

        A worker that is changing versions stays ready.
        """
        return self.revisions().active_version is None or self.model_cache.has_model

    def for_user(self, user_id: str, options: Options, revisions: Revisions) -> Answer:
        """Return a user's list. `revisions` must be this user's, read during this request."""
        loaded = self.model_cache.get(revisions, options.model, user_id)
        # Everything that the answer depends on is in its key, so a cached answer is never stale.
        model_state = (revisions.generation, loaded.version, loaded.revision, revisions.scale)
        key = (user_id, revisions.user, impressions.this_hour(), model_state, options)
        with self._answers_lock:
            entry = self._answers.get(key)
        if entry:
            return entry.answer

        answer = self._answer(loaded, user_id, (), options, revisions, {})
        self._cache(key, answer, options)
        return answer

    def _cache(self, key: Hashable, answer: Answer, options: Options) -> None:
        """Keep an answer for later requests, if it is safe and small enough to keep."""
        if not answer.version:  # the fallback's counts change with every rating, which the key does not show
            return
        if options.candidates is not None or options.exclude or options.basket:  # these would make the key large
            return
        if options.interests:  # in a key, TRUE would equal 1
            return
        size = len(answer.json) + len(repr(tuple(options))) + _OVERHEAD_BYTES
        if size >= _MAX_ENTRY_BYTES:
            return
        body = bytes(memoryview(answer.json))  # a copy, because orjson's bytes hold on to their whole buffer
        entry = _CacheEntry(answer._replace(json=body), size)
        with self._answers_lock:
            self._answers[key] = entry

    def for_session(
        self,
        user_id: str | None,
        posted: Sequence[Mapping[str, Any]],
        options: Options,
        revisions: Revisions,
        **other_fields: Any,
    ) -> Answer:
        """Return the list for rows that come with the request, on top of the user's stored ones if there is a user."""
        loaded = self.model_cache.get(revisions, options.model, user_id)
        return self._answer(loaded, user_id, posted, options, revisions, other_fields)

    def _answer(
        self,
        loaded: LoadedModel,
        user_id: str | None,
        posted: Sequence[Mapping[str, Any]],
        options: Options,
        revisions: Revisions,
        other_fields: Mapping[str, Any],
    ) -> Answer:
        current_scale = checked_scale(options, revisions)
        stored_user = None if revisions.user is None else user_id
        stored = histories.of_user(self.store, stored_user) if stored_user else histories.StoredHistory()
        if posted:
            stored = unsaved_rows.add(stored, posted, current_scale)
        name = user_id or "".join(sorted([*(row["item_id"] for row in posted), *options.basket]))
        target = targets.for_user(loaded, name, self._indexed(loaded, stored, revisions), options)
        return build_answer(self.store, loaded, target, options, {**other_fields, "user_id": user_id}, stored_user)

    def for_group(self, user_ids: Sequence[str], strategy: str, options: Options, revisions: Revisions) -> Answer:
        """Return one list for several users. `strategy` says how their scores are combined."""
        loaded = self.model_cache.get(revisions, options.model)
        member_ids = list(dict.fromkeys(user_ids))
        checked_scale(options, revisions)
        members = [self.history(loaded, user_id, revisions) for user_id in member_ids]
        target = targets.for_group(loaded, "".join(sorted(member_ids)), members, strategy, options)
        return build_answer(self.store, loaded, target, options, {"user_ids": member_ids, "strategy": strategy})

    def predict(self, pairs: Sequence[Mapping[str, str]], revisions: Revisions) -> dict[str, Any]:
        """Predict the rating of each pair of a user and an item.

        In an A/B test each user's own version answers. If both versions did, the response names the active one.
        """
        predictions: list[dict[str, Any]] = [dict(pair) for pair in pairs]
        by_user = defaultdict(list)
        for prediction in predictions:
            by_user[prediction["user_id"]].append(prediction)

        versions_used = set()
        for user_id, user_predictions in by_user.items():
            loaded = self.model_cache.get(revisions, user_id=user_id)
            versions_used.add(loaded.version)
            profile = loaded.model.fold_in(self.history(loaded, user_id, revisions).history)
            items = loaded.find(prediction["item_id"] for prediction in user_predictions)
            predicted = response.predicted_ratings(loaded, profile, items)
            for prediction, rating in zip(user_predictions, predicted, strict=True):
                prediction["predicted_rating"] = rating

        version = versions_used.pop() if len(versions_used) == 1 else self.model_cache.get(revisions).version
        return {"model_version": version, "predictions": predictions}

    def history(self, loaded: LoadedModel, user_id: str, revisions: Revisions) -> UserHistory:
        """Read a user's history from the store, with this model's item indexes."""
        return self._indexed(loaded, histories.of_user(self.store, user_id), revisions)

    def _indexed(self, loaded: LoadedModel, stored: histories.StoredHistory, revisions: Revisions) -> UserHistory:
        seen_earlier = self.seen_cache.get(loaded, revisions.generation, stored.progress)
        return UserHistory.of(loaded, stored, scale.parse(revisions.scale), seen_earlier)
