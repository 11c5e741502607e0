"""Lists for users, visitors and groups, and predictions, from the histories as they are now."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache

from models.core.data import History
from models.ranking.groups import Group
from models.ranking.ordering import Tier
from service.data import scale
from service.data.ratings import to_rows
from service.serving import lists, response
from service.serving.lists import Subject
from service.serving.loaded_model import LoadedModel
from service.serving.model_cache import ModelCache
from service.serving.options import Options
from service.store import Store
from storage.data import ratings
from storage.operations import state
from storage.operations.state import Revisions

_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 1024  # about what a key and its bookkeeping take


class Answer(NamedTuple):
    json: bytes
    personal: bool  # whether the list begins with the method's own choice, and not with a fallback
    version: int | None = None
    stored_user: str | None = None  # whose list it is, if the store has that user


def answer(
    loaded: LoadedModel, subject: Subject, options: Options, heading: Mapping[str, Any], stored_user: str | None = None
) -> Answer:
    page = lists.page(loaded, subject, options)
    items = response.describe(loaded, subject, page, options)
    if isinstance(group := subject.profile, Group):
        _add_members(
            items, heading["user_ids"], [response.predicted(loaded, each, page.listed.items) for each in group.members]
        )
    personal = not subject.profile.fallback and bool(items) and page.listed.tiers[0] != Tier.POPULAR
    return Answer(
        orjson.dumps({**heading, "model_version": loaded.version, "items": items}),
        bool(personal),
        loaded.version,
        stored_user,
    )


def _add_members(items: list[dict[str, Any]], user_ids: Sequence[str], predictions: list[list[float | None]]) -> None:
    for item, theirs in zip(items, zip(*predictions, strict=True), strict=True):
        item["predicted_rating"] = None if None in theirs else round(sum(theirs) / len(theirs), 3)
        item["predicted_ratings"] = dict(zip(user_ids, theirs, strict=True))


def subject_of(loaded: LoadedModel, name: str, history: History) -> Subject:
    return Subject(name, loaded.model.fold_in(history), [history.items])


class Recommender:
    def __init__(self, store: Store, warm: bool = True) -> None:
        """A warm one prepares every kind of answer when it loads a version; a single answer does not need that."""
        self.store = store
        self.model_cache = ModelCache(store, warm)
        self._answers = LRUCache[Any, tuple[Answer, int]](_CACHE_BYTES, lambda entry: entry[1])
        self._answers_lock = threading.Lock()

    def revisions(self, user_id: str | None = None) -> Revisions:
        return state.revisions(self.store, user_id)

    def is_ready(self) -> bool:
        """Raises if the database does not answer. A worker that is changing versions stays ready."""
        return self.revisions().active_version is None or self.model_cache.has_model

    def for_user(self, user_id: str, options: Options, revisions: Revisions) -> Answer:
        """`revisions` must be this user's, read during this request."""
        loaded = self.model_cache.get(revisions, options.model, user_id)
        # Everything that the answer depends on is in its key, so a cached answer is never stale.
        key = user_id, revisions.user, revisions.generation, loaded.version, loaded.revision, options
        with self._answers_lock:
            if entry := self._answers.get(key):
                return entry[0]
        history = loaded.history() if revisions.user is None else self.history(loaded, user_id)
        stored_user = None if revisions.user is None else user_id
        made = answer(loaded, subject_of(loaded, user_id, history), options, {"user_id": user_id}, stored_user)
        size = len(made.json) + len(options.filter or "") + len(options.boost or "") + _ENTRY_BYTES
        if loaded.version and options.candidates is None and not options.exclude and size < _CACHE_BYTES / 16:
            kept = made._replace(json=bytes(memoryview(made.json)))  # orjson's bytes hold on to their whole buffer
            with self._answers_lock:
                self._answers[key] = kept, size
        return made

    def for_visitor(self, posted: Sequence[Mapping[str, Any]], options: Options, revisions: Revisions) -> Answer:
        """For a history that is not stored."""
        loaded = self.model_cache.get(revisions, options.model)
        columns = ratings.as_history(to_rows(posted, scale.parse(revisions.scale), "history[{}].rating"))
        name = "".join(sorted(row["item_id"] for row in posted))
        return answer(loaded, subject_of(loaded, name, loaded.history(columns)), options, {"user_id": None})

    def for_group(self, user_ids: Sequence[str], strategy: str, options: Options, revisions: Revisions) -> Answer:
        loaded, user_ids = self.model_cache.get(revisions, options.model), list(dict.fromkeys(user_ids))
        histories = [self.history(loaded, user_id) for user_id in user_ids]
        group = Group([loaded.model.fold_in(history) for history in histories], strategy)
        subject = Subject("".join(sorted(user_ids)), group, [history.items for history in histories])
        return answer(loaded, subject, options, {"user_ids": user_ids, "strategy": strategy})

    def predict(self, pairs: Sequence[Mapping[str, str]], revisions: Revisions) -> dict[str, Any]:
        """In an A/B test each user's version answers, and the reply names the active one if it took both."""
        predictions = [dict[str, Any](pair) for pair in pairs]
        by_user = defaultdict(list)
        for prediction in predictions:
            by_user[prediction["user_id"]].append(prediction)
        used = set()
        for user_id, theirs in by_user.items():
            loaded = self.model_cache.get(revisions, user_id=user_id)
            used.add(loaded.version)
            profile = loaded.model.fold_in(self.history(loaded, user_id))
            items = loaded.find(prediction["item_id"] for prediction in theirs)
            for prediction, rating in zip(theirs, response.predicted(loaded, profile, items), strict=True):
                prediction["predicted_rating"] = rating
        version = used.pop() if len(used) == 1 else self.model_cache.get(revisions).version
        return {"model_version": version, "predictions": predictions}

    def history(self, loaded: LoadedModel, user_id: str) -> History:
        return loaded.history(*ratings.history(self.store, user_id))
