"""Rank a user's own items, for "buy again" and "play again", with a method that has not learned to."""

import numpy as np

from models.core import pairs
from models.core.data import Floats, History, Ints
from models.core.method import Profile, ScoredCatalogue


class Repeats(ScoredCatalogue):
    """Scores each item by how often and how lately the user came back to it. The method's profile predicts ratings.

    score(i) = Σ strength · (1 + ln count) · 2^(−age / HALF_LIFE), over the user's rows for i

    Ten orders say more about the next one than one order of ten pieces, hence the logarithm.
    """

    def __init__(self, history: History, profile: Profile, n_items: int) -> None:
        events = history.events
        weights = pairs.weights(events) / events.counts * (1 + np.log(events.counts))
        super().__init__(np.bincount(events.items, weights, n_items).astype(np.float32))
        self._profile = profile

    def predict(self, items: Ints) -> Floats | None:
        return self._profile.predict(items)
