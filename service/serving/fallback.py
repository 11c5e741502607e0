"""The model that answers until one is trained. It lists the most liked items, and predicts their average ratings."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Floats, History, Ints
from models.core.method import Model, Profile, ScoredCatalogue, lookup
from models.training import Fitted
from service.data import scale as scales
from service.serving.loaded_model import LoadedModel
from service.serving.search import index as search_index
from service.store import Store
from service.training.artifact import Artifact
from service.training.texts import Texts
from storage.data import items, ratings
from storage.operations import state

_DAMPING = 5  # an item's average counts the overall one as this many ratings


@dataclass
class _FallbackProfile(ScoredCatalogue):
    averages: Floats
    mean: float | None
    fallback = "popular"

    def predict(self, items: Ints) -> Floats | None:
        if self.mean is None:
            return None
        return lookup(self.averages, items, self.mean)


class FallbackModel(Model):
    """Score items by their number of likes, in the same way for every user."""

    likes: Floats
    averages: Floats
    mean: float | None  # of all ratings; None if there are only likes and events

    def fold_in(self, history: History) -> Profile:
        return _FallbackProfile(self.likes, self.averages, self.mean)


def build(store: Store) -> LoadedModel:
    """Count the store's likes and ratings as they are now, and return a model that is ready to serve."""
    with store.snapshot() as connection:
        store_state = state.read(connection)
        scale = scales.of(store_state.scale)
        catalogue = items.everything(connection)
        positive_events = [name for name, strength in scale.events.items() if strength > 0]
        totals = ratings.totals_by_item(connection, scale.like, positive_events)

    totals_by_id = {item_id: (likes, count, rating_sum) for item_id, likes, count, rating_sum in totals}
    table = np.array([totals_by_id.get(item_id, (0, 0, 0)) for item_id, _, _ in catalogue], float)
    likes, counts, rating_sums = table.reshape(-1, 3).T
    model = _fit(likes, counts, rating_sums)

    # The artifact has no catalogue. All items then arrive as changes, in the order of the arrays above.
    artifact = Artifact(
        fitted=Fitted(model, likes, scale.for_models),
        similarity_index=None,
        trend=likes,
        item_ids=Texts.of([]),
        shown=np.zeros(0, bool),
        columns=[],
        terms=search_index.build([]),
        user_ids=Texts.of([]),
    )
    revision = store_state.catalogue_revision
    snapshot = {"scale": store_state.scale, "last_deletion": 0, "catalogue_revision": revision}
    return LoadedModel.of(None, "popular", artifact, snapshot).with_changes(revision, catalogue)


def _fit(likes: Floats, counts: Floats, rating_sums: Floats) -> FallbackModel:
    """Fit the model to each item's number of likes, number of ratings and sum of ratings."""
    mean = float(rating_sums.sum() / counts.sum()) if counts.any() else None
    averages = (rating_sums + _DAMPING * (mean or 0)) / (counts + _DAMPING)
    return FallbackModel(likes, averages, mean)
