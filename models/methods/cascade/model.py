"""The trained cascade, which answers requests.

history → candidates → level 1: the user's one-class SVM accepts or rejects each → level 2: the ranker scores them
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models.core.data import Attributes, Bools, Floats, History, Ints, Scale
from models.core.method import POOL, Explanation, Model, Profile, Scores, lookup, top
from models.core.parts import Part
from models.features.demographics import Demographics
from models.features.taste import TasteSpace
from models.methods.cascade.explanation import explain
from models.methods.cascade.gate import Gate
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signals.collaborative import TREND
from models.methods.cascade.signals.signal_models import SignalModels
from models.methods.cascade.signals.similarity import SVM
from models.methods.cascade.unrated_shift import UnratedShift
from models.methods.cascade.user_context import UserContext
from models.numerics.neighbours import first_eligible
from models.numerics.svm import Boundaries


class Levels(Part):
    """Level 1's gate and level 2's ranker, for one kind of item."""

    gate: Gate
    ranker: Ranker


class Cascade(Model):
    """The default method's model. Items that had no row at training, the unrated ones, have levels of their own."""

    signal_models: SignalModels
    svms: Boundaries
    rated: Levels
    unrated: Levels
    unrated_shift: UnratedShift
    demographics: Demographics
    scale: Scale
    training_report: dict[str, Any]

    def fold_in(self, history: History) -> Profile:
        context = UserContext(self.signal_models, self.svms, self.scale, history)
        if len(context.liked):
            return CascadeProfile(self, context)
        return NoLikesProfile(self, context, self.demographics.scores(history.attributes))

    @property
    def taste(self) -> TasteSpace:
        return self.signal_models.similarity.taste

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "Cascade":
        signal_models = self.signal_models.with_items(np.asarray(items, np.int32), attributes)
        return replace(self, signal_models=signal_models)

    def report(self) -> dict[str, Any]:
        return self.training_report


@dataclass
class CascadeProfile(Profile):
    """The profile of a user who has at least one like."""

    model: Cascade
    context: UserContext

    def candidates(self, eligible: Bools) -> Ints:
        return self.context.candidates(eligible)

    def score(self, items: Ints) -> Scores:
        model = self.model
        context = self.context
        items = np.ascontiguousarray(items, np.int32)
        similarity, penalties = context.similarity_signals(items)
        n_likes = len(context.liked)
        is_rated = context.similarity.is_rated(items)
        rated = is_rated.nonzero()[0]
        unrated = (~is_rated).nonzero()[0]

        accepted = similarity[:, SVM] >= model.rated.gate.threshold(n_likes)
        scores = -penalties
        rated_signals = context.rated_signals(items[rated], similarity.take(rated, axis=0))
        scores[rated] += model.rated.ranker.score(rated_signals)
        if len(unrated):
            unrated_items = items[unrated]
            unrated_signals = context.unrated_signals(unrated_items, similarity.take(unrated, axis=0))
            accepted[unrated] = unrated_signals[:, SVM] >= model.unrated.gate.threshold(n_likes)
            unshifted = scores[unrated] + model.unrated.ranker.score(unrated_signals)
            added = unrated_items >= model.signal_models.n_trained_items
            scores[unrated] = model.unrated_shift.apply(unshifted, added)
        return Scores(scores, accepted)

    def predict(self, items: Ints) -> Floats | None:
        ratings = self.model.signal_models.ratings
        rating_profile = self.context.rating_profile
        if ratings is None or rating_profile is None:
            return None
        return ratings.predict(rating_profile, items, self.model.taste, self.model.scale)

    def explain(self, items: Ints) -> list[Explanation]:
        items = np.ascontiguousarray(items, np.int32)
        return explain(self.context, self.model.rated.ranker, self.model.unrated.ranker, items)


@dataclass
class NoLikesProfile(CascadeProfile):
    """The profile of a user without a like, and so without an SVM.

    It offers what users with similar attributes liked, or else what is trending, away from any dislikes.
    """

    demographic_scores: Floats | None  # for each trained item; None where the user's attributes tell nothing

    def __post_init__(self) -> None:
        if not len(self.context.history.items):
            self.fallback = "trending" if self.demographic_scores is None else "demographic"

    def candidates(self, eligible: Bools) -> Ints:
        trending = first_eligible(self.model.signal_models.candidate_sources.trending, eligible, POOL)
        if self.demographic_scores is None:
            return trending
        return np.union1d(trending, top(self.demographic_scores, eligible))

    def score(self, items: Ints) -> Scores:
        models = self.model.signal_models
        trend = models.collaborative.item_statistics[:, TREND]
        highest_trend = trend[models.candidate_sources.trending[:1]].sum()  # 0 in an empty catalogue
        scores = lookup(trend, items) / (highest_trend + 1e-9)
        if self.demographic_scores is not None:
            scores = 0.05 * scores + lookup(self.demographic_scores, items) / self.demographic_scores.max()
        _, penalties = self.context.similarity_signals(items)
        return Scores(scores - penalties)

    def explain(self, items: Ints) -> list[Explanation]:
        return [Explanation()] * len(items)
