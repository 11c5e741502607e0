"""Lists for users, visitors and groups, and predictions, from the histories as they are now."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache

from models.data import History
from models.groups import Group
from models.ranking import Tier
from service import scale
from service.ratings import to_rows
from service.serving import lists, wording
from service.serving.lists import Subject
from service.serving.options import Options
from service.serving.served import Served
from service.serving.shelf import Shelf
from service.store import Store
from storage import ratings, state
from storage.state import Revisions

_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 1024  # about what a key and its bookkeeping take


class Answer(NamedTuple):
    json: bytes
    personal: bool  # whether the list begins with the method's own choice, and not with a fallback
    version: int | None = None
    stored_user: str | None = None  # whose list it is, if the store has that user


def answer(
    served: Served, subject: Subject, options: Options, heading: Mapping[str, Any], stored_user: str | None = None
) -> Answer:
    page = lists.page(served, subject, options)
    items = wording.describe(served, subject, page, options)
    if isinstance(group := subject.profile, Group):
        _add_members(
            items, heading["user_ids"], [wording.predicted(served, each, page.listed.items) for each in group.members]
        )
    personal = not subject.profile.fallback and bool(items) and page.listed.tiers[0] != Tier.POPULAR
    return Answer(
        orjson.dumps({**heading, "model_version": served.version, "items": items}),
        bool(personal),
        served.version,
        stored_user,
    )


def _add_members(items: list[dict[str, Any]], user_ids: Sequence[str], predictions: list[list[float | None]]) -> None:
    for item, theirs in zip(items, zip(*predictions, strict=True), strict=True):
        item["predicted_rating"] = None if None in theirs else round(sum(theirs) / len(theirs), 3)
        item["predicted_ratings"] = dict(zip(user_ids, theirs, strict=True))


def subject_of(served: Served, name: str, history: History) -> Subject:
    return Subject(name, served.model.fold_in(history), [history.items])


class Recommender:
    def __init__(self, store: Store, warm: bool = True) -> None:
        """A warm one prepares every kind of answer when it loads a version; a single answer does not need that."""
        self.store = store
        self.shelf = Shelf(store, warm)
        self._answers = LRUCache[Any, tuple[Answer, int]](_CACHE_BYTES, lambda entry: entry[1])
        self._answers_lock = threading.Lock()

    def revisions(self, user_id: str | None = None) -> Revisions:
        return state.revisions(self.store, user_id)

    def is_ready(self) -> bool:
        """Raises if the database does not answer. A worker that is changing versions stays ready."""
        return self.revisions().active_version is None or self.shelf.has_model

    def for_user(self, user_id: str, options: Options, revisions: Revisions) -> Answer:
        """`revisions` must be this user's, read during this request."""
        served = self.shelf.get(revisions, options.model, user_id)
        # Everything that the answer depends on is in its key, so a cached answer is never stale.
        key = user_id, revisions.user, revisions.generation, served.version, served.revision, options
        with self._answers_lock:
            if entry := self._answers.get(key):
                return entry[0]
        history = served.history() if revisions.user is None else self.history(served, user_id)
        stored_user = None if revisions.user is None else user_id
        made = answer(served, subject_of(served, user_id, history), options, {"user_id": user_id}, stored_user)
        size = len(made.json) + len(options.filter or "") + len(options.boost or "") + _ENTRY_BYTES
        if served.version and options.candidates is None and not options.exclude and size < _CACHE_BYTES / 16:
            kept = made._replace(json=bytes(memoryview(made.json)))  # orjson's bytes hold on to their whole buffer
            with self._answers_lock:
                self._answers[key] = kept, size
        return made

    def for_visitor(self, posted: Sequence[Mapping[str, Any]], options: Options, revisions: Revisions) -> Answer:
        """For a history that is not stored."""
        served = self.shelf.get(revisions, options.model)
        columns = ratings.as_history(to_rows(posted, scale.parse(revisions.scale), "history[{}].rating"))
        name = "".join(sorted(row["item_id"] for row in posted))
        return answer(served, subject_of(served, name, served.history(columns)), options, {"user_id": None})

    def for_group(self, user_ids: Sequence[str], strategy: str, options: Options, revisions: Revisions) -> Answer:
        served, user_ids = self.shelf.get(revisions, options.model), list(dict.fromkeys(user_ids))
        histories = [self.history(served, user_id) for user_id in user_ids]
        group = Group([served.model.fold_in(history) for history in histories], strategy)
        subject = Subject("".join(sorted(user_ids)), group, [history.items for history in histories])
        return answer(served, subject, options, {"user_ids": user_ids, "strategy": strategy})

    def predict(self, pairs: Sequence[Mapping[str, str]], revisions: Revisions) -> dict[str, Any]:
        """In an A/B test each user's version answers, and the reply names the active one if it took both."""
        predictions = [dict[str, Any](pair) for pair in pairs]
        by_user = defaultdict(list)
        for prediction in predictions:
            by_user[prediction["user_id"]].append(prediction)
        used = set()
        for user_id, theirs in by_user.items():
            served = self.shelf.get(revisions, user_id=user_id)
            used.add(served.version)
            profile = served.model.fold_in(self.history(served, user_id))
            items = served.find(prediction["item_id"] for prediction in theirs)
            for prediction, rating in zip(theirs, wording.predicted(served, profile, items), strict=True):
                prediction["predicted_rating"] = rating
        version = used.pop() if len(used) == 1 else self.shelf.get(revisions).version
        return {"model_version": version, "predictions": predictions}

    def history(self, served: Served, user_id: str) -> History:
        return served.history(*ratings.history(self.store, user_id))
