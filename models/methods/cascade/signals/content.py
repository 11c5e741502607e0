"""Signals that compare a candidate's attributes with those of the history's items."""

from typing import ClassVar, Self

import numpy as np

from models.core.data import Floats
from models.methods.cascade.catalogue import Features, overlaps
from models.methods.cascade.signals.signal import HistorySignal, TrainingSet
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.linear_algebra import unit


class ContentSignal(HistorySignal):
    """The cosine of the candidate's features with the history's."""

    name = "content"
    prior: ClassVar = {"liked": 0.2}

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        return cls() if training.features.nnz else None

    def similarities(self, user: UserContext, candidates: Candidates) -> Floats:
        catalogue = user.shared.catalogue
        history_features = catalogue.features(user.weighted.items)
        return overlaps(history_features, catalogue.features(candidates.items), catalogue.n_features)


class TwinSignal(HistorySignal):
    """Single history items that share rare features with the candidate, as a sequel or another colour does.

    A plain sum over the history would blur those away, so each cosine is raised to the third power.
    """

    name = "twin"
    prior: ClassVar = {"liked": 0.1}

    rarities: Floats  # each feature's inverse document frequency

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        features = training.features
        if not features.nnz:
            return None
        n_items, n_features = features.shape
        items_with_feature = np.bincount(features.indices, minlength=n_features)
        return cls(np.log((n_items + 2) / (items_with_feature + 1), dtype=np.float32))

    def similarities(self, user: UserContext, candidates: Candidates) -> Floats:
        catalogue = user.shared.catalogue
        history_features = self._by_rarity(catalogue.features(user.weighted.items))
        candidate_features = self._by_rarity(catalogue.features(candidates.items))
        cosines = np.maximum(overlaps(history_features, candidate_features, catalogue.n_features), 0)
        return cosines * cosines * cosines

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        return np.cbrt(super().compute(user, candidates))

    def explain(self, user: UserContext, candidates: Candidates, slopes: Floats) -> Floats:
        roots = self.compute(user, candidates)
        return super().explain(user, candidates, slopes / (3 * roots**2 + 1e-6))

    def _by_rarity(self, features: Features) -> Features:
        return Features(features.columns, unit(features.values * self.rarities[features.columns]))
