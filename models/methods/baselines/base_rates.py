"""Popularity and baseline ratings, which a model falls back on when a history tells it nothing."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import ScoredCatalogue
from models.core.parts import Part
from models.methods.baselines.biases import Biases, fit_biases
from models.methods.baselines.popularity import like_counts


@dataclass
class PopularityFallback(ScoredCatalogue):
    """A profile that lists by popularity, and predicts the baseline rating if it has biases."""

    biases: Biases | None
    user_bias: float
    fallback = "popular"

    def predict(self, items: Ints) -> Floats | None:
        return self.biases.predict(self.user_bias, items) if self.biases else None


class BaseRates(Part):
    """What a model knows without a history: each item's number of likes and, for ratings, the biases."""

    popularity: Floats
    biases: Biases | None = None  # None where the model predicts no ratings
    like_rating: float = 0.0  # the mean of the ratings that are likes

    @classmethod
    def for_ranking(cls, data: Dataset) -> "BaseRates":
        """Return the base rates of a model that predicts no ratings."""
        return cls(like_counts(data))

    @classmethod
    def for_rating(cls, data: Dataset, biases: Biases | None = None) -> "BaseRates":
        """Return the base rates of a model that predicts ratings. The biases are fitted unless they are given."""
        if biases is None:
            biases, _ = fit_biases(data)
        liked = data.ratings[data.ratings >= np.float32(data.scale.like)]
        like_rating = float(liked.mean(dtype=np.float64)) if len(liked) else data.scale.like
        return cls(like_counts(data), biases, like_rating)

    @property
    def n_items(self) -> int:
        """The number of items that training knew."""
        return len(self.popularity)

    def fallback(self, history: History) -> PopularityFallback:
        """Return the profile for a history that the model can make nothing of."""
        user_bias = self.biases.of_user(history) if self.biases else 0.0
        return PopularityFallback(self.popularity, self.biases, user_bias)

    def baseline(self, history: History, items: Ints) -> Floats:
        """Return the baseline ratings μ + b(u) + b(i) of these items for the owner of the history."""
        assert self.biases
        return self.biases.predict(self.biases.of_user(history), items)

    def ratings(self, history: History) -> tuple[Ints, Floats]:
        """Return the history's items and ratings.

        A like without a rating counts as a typical liked rating. Weaker events and unrated dislikes are left out.
        """
        missing = np.isnan(history.ratings)
        if not missing.any():
            return history.items, history.ratings
        ratings = np.where(missing, np.float32(self.like_rating), history.ratings)
        kept = ~missing | (history.likes >= 1)
        return history.items[kept], ratings[kept]

    def trained_ratings(self, history: History) -> tuple[Ints, Floats]:
        """Return the same as `ratings`, without the items added since training."""
        items, ratings = self.ratings(history)
        known = items < self.n_items
        return items[known], ratings[known]

    def trained_likes(self, history: History) -> tuple[Ints, Floats]:
        """Return the liked items that somebody liked in training too, and the strength of each like."""
        kept = (history.likes > 0) & (history.items < self.n_items)
        items = history.items[kept]
        strengths = history.likes[kept]
        liked_in_training = self.popularity[items] > 0
        return items[liked_in_training], strengths[liked_in_training]


def likes_per_item(data: Dataset) -> float:
    """Return the mean number of likes of the items that have any."""
    counts = like_counts(data)
    return float(counts[counts > 0].mean())
