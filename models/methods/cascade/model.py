"""The trained cascade, which answers requests.

history → candidates → level 1: the user's one-class SVM accepts or rejects each → level 2: the ranker scores them
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models.core.data import Attributes, Bools, Floats, History, Ints
from models.core.method import POOL, Explanation, Model, Profile, Scores, lookup, top
from models.features.demographics import Demographics
from models.features.taste import TasteSpace
from models.methods.cascade.explanation import explain
from models.methods.cascade.levels import Levels
from models.methods.cascade.question import question_of
from models.methods.cascade.ranker import dislike_penalties
from models.methods.cascade.signal_models import SignalModels
from models.methods.cascade.signals.repeats import RepeatSignal
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.neighbours import first_eligible


class Cascade(Model):
    """The default method's model."""

    signal_models: SignalModels
    levels: Levels
    demographics: Demographics
    training_report: dict[str, Any]

    def fold_in(self, history: History) -> Profile:
        user = UserContext(self.signal_models.shared, history)
        if user.has_interests:
            return CascadeProfile(self, user)
        return NoInterestsProfile(self, user, self.demographics.scores(history.attributes))

    def fold_in_basket(self, history: History, basket: Ints) -> Profile:
        if not len(basket):
            return self.fold_in(history)
        return CascadeProfile(self, UserContext(self.signal_models.shared, history, basket))

    @property
    def taste(self) -> TasteSpace:
        return self.signal_models.shared.catalogue.taste

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "Cascade":
        signal_models = self.signal_models.with_items(np.asarray(items, np.int32), attributes)
        return replace(self, signal_models=signal_models)

    def report(self) -> dict[str, Any]:
        return self.training_report


@dataclass
class CascadeProfile(Profile):
    """The profile of a user whose history shows an interest in something."""

    model: Cascade
    user: UserContext

    def ranks_repeats(self) -> bool:
        return RepeatSignal.name in self.model.signal_models.signals

    def candidates(self, eligible: Bools) -> Ints:
        return self.model.signal_models.candidates(self.user, eligible)

    def score(self, items: Ints) -> Scores:
        model = self.model
        user = self.user
        catalogue = user.shared.catalogue
        candidates = Candidates(user, items)
        question = question_of(user, items)

        accepted = model.levels.accepts(question, len(user.liked), candidates.gate_scores, catalogue.is_rated(items))

        inputs = model.signal_models.compute(user, candidates)
        scores = model.levels.rankers[question].score(inputs)
        scores -= dislike_penalties(user, candidates)
        scores[catalogue.is_added(items)] += model.levels.bonus
        return Scores(scores, accepted)

    def predict(self, items: Ints) -> Floats | None:
        shared = self.user.shared
        if shared.ratings is None or self.user.rating_profile is None:
            return None
        return shared.ratings.predict(self.user.rating_profile, items, shared.catalogue.taste, shared.scale)

    def explain(self, items: Ints) -> list[Explanation]:
        ranker = self.model.levels.rankers[question_of(self.user, items)]
        return explain(self.model.signal_models, ranker, self.user, items)


@dataclass
class NoInterestsProfile(CascadeProfile):
    """The profile of a user whose history is empty, or holds only outright dislikes.

    It offers what users with similar attributes liked, or else what is trending, away from any dislikes.
    """

    demographic_scores: Floats | None  # for each trained item; None where the user's attributes tell nothing

    def __post_init__(self) -> None:
        if not len(self.user.history):
            self.fallback = "trending" if self.demographic_scores is None else "demographic"

    def candidates(self, eligible: Bools) -> Ints:
        hits = first_eligible(self.model.signal_models.sources.hits, eligible, POOL)
        if self.demographic_scores is None:
            return hits
        return np.union1d(hits, top(self.demographic_scores, eligible))

    def score(self, items: Ints) -> Scores:
        scores = lookup(self.model.signal_models.sources.trend, items)
        if self.demographic_scores is not None:
            scores = 0.05 * scores + lookup(self.demographic_scores, items) / self.demographic_scores.max()
        return Scores(scores - dislike_penalties(self.user, Candidates(self.user, items)))

    def explain(self, items: Ints) -> list[Explanation]:
        return [Explanation()] * len(items)
