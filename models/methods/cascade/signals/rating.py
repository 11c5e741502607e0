"""The signal from the model that predicts ratings."""

from typing import ClassVar, Self

from models.core.data import Floats
from models.methods.cascade.signals.signal import Signal, TrainingSet
from models.methods.cascade.user_context import Candidates, UserContext


class RatingSignal(Signal):
    """The factorisation's estimate of the user's rating."""

    name = "rating"
    outputs = ("estimate",)
    prior: ClassVar = {"estimate": 0.1}
    identifies = True

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        return cls() if training.shared.ratings else None

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        assert user.shared.ratings
        assert user.rating_profile
        return user.shared.ratings.estimates(user.rating_profile, candidates.items)[None]
