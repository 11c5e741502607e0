"""The user context: what is worked out once from a history, and then gives the signals of any candidate."""

import numpy as np

from models.core.data import Bools, Floats, History, Ints, Scale
from models.methods.cascade.signals.closeness import measure_closeness
from models.methods.cascade.signals.signal_models import SignalModels
from models.methods.cascade.signals.similarity import SimilaritySignals
from models.methods.cascade.signals.weighted_history import LIKED, WeightedHistory
from models.numerics.svm import Boundaries, Boundary


class SimilarityContext:
    """The part of a user context that needs only the similarity signals: enough for level 1 and for unrated items."""

    def __init__(self, similarity: SimilaritySignals, svms: Boundaries, scale: Scale, history: History) -> None:
        self.similarity = similarity
        self.svms = svms
        self.history = WeightedHistory.of(history, scale)
        self.history_vectors = similarity.taste.take(self.history.items)
        self.profile = similarity.profile_vectors(self.history, self.history_vectors)
        self.liked = self.history.items[self.history.liked_rows]
        self._svm: Boundary | None = None

    def svm(self) -> Boundary:
        """Return the user's SVM. It is found or fitted on first use, as predicting a rating does not need it."""
        if self._svm is None:  # not `cached_property`, which before Python 3.12 holds one lock for all instances
            self._svm = self.svms.find(self.liked, self.history_vectors[self.history.liked_rows])
        return self._svm

    def similarity_signals(self, items: Ints) -> tuple[Floats, Floats]:
        """Return the signals that every item has, and each item's penalty for lying near dislikes."""
        vectors = self.similarity.taste.take(items)
        cosines = self.history_vectors @ vectors.T
        closeness = measure_closeness(self.history, cosines, self.svm(), self.svms.gamma)
        return self.similarity.signals(self.profile, items, vectors, closeness), closeness.penalties

    def unrated_signals(self, items: Ints, similarity_signals: Floats) -> Floats:
        """Return items × UNRATED_SIGNALS, given the items' similarity signals."""
        features = self.similarity.features(items)
        liked_features = self.similarity.features(self.liked)
        neighbour_signals = self.similarity.content_neighbours.signals(items, features, liked_features)
        return np.hstack([similarity_signals, neighbour_signals])


class UserContext(SimilarityContext):
    """One history, folded into all of the signal models."""

    def __init__(self, models: SignalModels, svms: Boundaries, scale: Scale, history: History) -> None:
        super().__init__(models.similarity, svms, scale, history)
        self.models = models
        self.rating_profile = models.ratings.fold_in(history, self.history_vectors) if models.ratings else None

    def candidates(self, eligible: Bools) -> Ints:
        """Return the eligible items that are worth scoring for this user."""
        models = self.models
        liked_direction = self.profile.taste[LIKED]
        return models.candidate_sources.candidates(
            models.collaborative, models.similarity.taste, self.history, liked_direction, eligible
        )

    def rated_signals(self, items: Ints, similarity_signals: Floats) -> Floats:
        """Return items × RATED_SIGNALS for rated items, given their similarity signals."""
        models = self.models
        collaborative = models.collaborative.signals(self.history, items)
        timing = models.timeline.signals(self.history, items)
        if models.ratings and self.rating_profile:
            rating = models.ratings.estimates(self.rating_profile, items)
        else:
            rating = np.zeros((len(items), 1), np.float32)
        return np.hstack([similarity_signals, collaborative, timing, rating])
