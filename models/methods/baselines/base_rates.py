"""What a model knows before it sees a history, and answers with when the history tells it nothing."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import ScoredCatalogue
from models.core.parts import Part
from models.methods.baselines.biases import Biases, fit_biases
from models.methods.baselines.popularity import like_counts


@dataclass
class Popular(ScoredCatalogue):
    """Lists by popularity, and predicts the baseline rating."""

    biases: Biases | None
    user_bias: float
    fallback = "popular"

    def predict(self, items: Ints) -> Floats | None:
        return self.biases.predict(self.user_bias, items) if self.biases else None


class BaseRates(Part):
    popularity: Floats
    biases: Biases | None = None  # None where the model predicts no ratings
    like_rating: float = 0.0  # the mean of the ratings that are likes

    @classmethod
    def for_ranking(cls, data: Dataset) -> "BaseRates":
        return cls(like_counts(data))

    @classmethod
    def for_rating(cls, data: Dataset, biases: Biases | None = None) -> "BaseRates":
        liked = data.ratings[data.ratings >= np.float32(data.scale.like)]
        like_rating = float(liked.mean(dtype=np.float64)) if len(liked) else data.scale.like
        return cls(like_counts(data), biases or fit_biases(data)[0], like_rating)

    def fallback(self, history: History) -> Popular:
        return Popular(self.popularity, self.biases, self.biases.of_user(history) if self.biases else 0.0)

    def baseline(self, history: History, items: Ints) -> Floats:
        assert self.biases
        return self.biases.predict(self.biases.of_user(history), items)

    def ratings(self, history: History) -> tuple[Ints, Floats]:
        """The history as items and ratings. A like counts as a typical liked rating, and a weaker event as none."""
        missing = np.isnan(history.ratings)
        if not missing.any():
            return history.items, history.ratings
        kept = ~missing | (history.likes >= 1)
        return history.items[kept], np.where(missing, np.float32(self.like_rating), history.ratings)[kept]

    def trained_ratings(self, history: History) -> tuple[Ints, Floats]:
        """The same, less the items added since training."""
        items, ratings = self.ratings(history)
        known = items < len(self.popularity)
        return items[known], ratings[known]

    def trained_likes(self, history: History) -> tuple[Ints, Floats]:
        """The liked items that somebody liked in training too, and the strength of each like."""
        known = (history.likes > 0) & (history.items < len(self.popularity))
        known[known] = self.popularity[history.items[known]] > 0
        return history.items[known], history.likes[known]


def likes_per_item(data: Dataset) -> float:
    """The mean, over the items that have any."""
    counts = like_counts(data)
    return float(counts[counts > 0].mean())
