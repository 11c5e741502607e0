"""What answers until there is a model: the most liked items, rated by their averages."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Floats, History, Ints
from models.core.method import Model, Profile, ScoredCatalogue, lookup
from models.training import Fitted
from service.data import scale as scales
from service.serving.loaded_model import LoadedModel
from service.store import Store
from service.training.artifact import Artifact
from service.training.texts import Texts
from storage.data import items, ratings
from storage.operations import state
from storage.values import timestamps

_DAMPING = 5  # an item's average counts the overall one as this many ratings


@dataclass
class _Averages(ScoredCatalogue):
    averages: Floats
    mean: float | None
    fallback = "popular"

    def predict(self, items: Ints) -> Floats | None:
        return None if self.mean is None else lookup(self.averages, items, self.mean)


class FallbackModel(Model):
    likes: Floats
    averages: Floats
    mean: float | None

    def fold_in(self, history: History) -> Profile:
        return _Averages(self.likes, self.averages, self.mean)


def build(store: Store) -> LoadedModel:
    with store.snapshot() as connection:
        shared = state.read(connection)
        scale = scales.of(shared.scale)
        catalogue = items.everything(connection)
        totals = {row[0]: row[1:] for row in ratings.totals_by_item(connection, scale.like)}
    ids = [row[0] for row in catalogue]
    likes, counts, sums = np.array([totals.get(item_id, (0, 0, 0)) for item_id in ids], float).reshape(-1, 3).T
    mean = float(sums.sum() / counts.sum()) if counts.any() else None
    model = FallbackModel(likes, (sums + _DAMPING * (mean or 0)) / (counts + _DAMPING), mean)
    nothing, fitted = Texts.of([]), Fitted(model, likes, scale.for_models)
    bundle = Artifact(fitted, None, likes, nothing, np.zeros(0, bool), [], nothing)
    snapshot = {"scale": shared.scale, "taken_at": timestamps.now(), "catalogue_revision": shared.catalogue_revision}
    return LoadedModel.of(None, "popular", bundle, snapshot).advanced(shared.catalogue_revision, catalogue)
