"""The models: level 1 alone, and level 1 before a collaborative or a content level 2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import sklearn
from sklearn.svm import SVC

from models.core.data import Attributes, Bools, Floats, History, Ints, Scale
from models.core.method import POOL, Explanation, Model, Profile, Scores, lookup, top
from models.features.rating_levels import nearest_level
from models.methods.baselines.base_rates import BaseRates
from models.methods.content.features import ItemFeatures
from models.methods.published.gates import ContentGate, GateTrainer, fit_svc
from models.numerics.svm import newest_likes

_CONTENT_CANDIDATES = 50  # those that level 1 adds to level 2's, which is how unrated items get in


class GateAlone(Model):
    """Level 1 alone: sorts items by the decision value of the user's SVM."""

    base_rates: BaseRates
    features: ItemFeatures
    trainer: GateTrainer

    def fold_in(self, history: History) -> Profile:
        liked = self.features.having_features(newest_likes(history))
        if not len(liked):
            return self.profile_without_gate(history)
        gate = self.trainer.fit(self.features, liked, history)
        return self.profile_with_gate(gate, history)

    def profile_without_gate(self, history: History) -> Profile:
        """Return the profile of a history in which no like has features, so that no SVM can be fitted."""
        return self.base_rates.fallback(history)

    def profile_with_gate(self, gate: ContentGate, history: History) -> Profile:
        """Return the profile of a history whose SVM is `gate`."""
        return _GateProfile(gate)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        return replace(self, features=self.features.with_items(items, attributes))


@dataclass
class _GateProfile(Profile):
    gate: ContentGate

    def candidates(self, eligible: Bools) -> Ints:
        return self.gate.nearest(eligible, POOL)

    def score(self, items: Ints) -> Scores:
        decisions = self.gate.decide(items)
        return Scores(decisions, decisions >= 0)

    def explain(self, items: Ints) -> list[Explanation]:
        return self.gate.explain(items)


class TwoLevels(GateAlone):
    """A cascade in which level 1 accepts or rejects each item, and level 2 rates the accepted ones."""

    scale: Scale
    rejected_rating: float

    def rating(self, decisions: Floats, ratings: Floats) -> Floats:
        """Return level 2's ratings clipped to the liked part of the scale, and a low rating for rejected items."""
        clipped = ratings.clip(self.scale.like, self.scale.high)
        return np.where(decisions >= 0, clipped, self.rejected_rating)

    def profile_without_gate(self, history: History) -> Profile:
        return _UngatedProfile(self, history)


@dataclass
class _UngatedProfile(Profile):
    """Lists by popularity. The baseline rating decides in place of the SVM, so the error bounds still hold."""

    model: TwoLevels
    history: History
    fallback = "popular"

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.model.base_rates.popularity, eligible)

    def score(self, items: Ints) -> Scores:
        popularity = lookup(self.model.base_rates.popularity, items)
        baseline = self.model.base_rates.baseline(self.history, items)
        return Scores(popularity, baseline >= self.model.scale.like)

    def predict(self, items: Ints) -> Floats:
        baseline = self.model.base_rates.baseline(self.history, items)
        decisions = baseline - self.model.scale.like
        return self.model.rating(decisions, baseline)


def _cascade_scores(level2_scores: Floats, decisions: Floats) -> Scores:
    """Score accepted items by level 2, and rejected ones by how nearly they passed."""
    accepted = decisions >= 0
    return Scores(np.where(accepted, level2_scores, decisions), accepted)


class CollaborativeCascade(TwoLevels):
    """A cascade whose level 2 is a neighbourhood method."""

    level2: Model

    def profile_with_gate(self, gate: ContentGate, history: History) -> Profile:
        return _CollaborativeProfile(gate, self, self.level2.fold_in(history))


@dataclass
class _CollaborativeProfile(_GateProfile):
    model: TwoLevels
    level2: Profile

    def candidates(self, eligible: Bools) -> Ints:
        if self.level2.fallback:
            return super().candidates(eligible)
        return np.union1d(self.level2.candidates(eligible), self.gate.nearest(eligible, _CONTENT_CANDIDATES))

    def _ratings(self, items: Ints) -> Floats:
        ratings = self.level2.predict(items)
        assert ratings is not None
        return ratings

    def score(self, items: Ints) -> Scores:
        scores = self._ratings(items) if self.level2.fallback else self.level2.score(items).values
        return _cascade_scores(scores, self.gate.decide(items))

    def predict(self, items: Ints) -> Floats:
        return self.model.rating(self.gate.decide(items), self._ratings(items))

    def explain(self, items: Ints) -> list[Explanation]:
        """Name the history items behind level 2's rating, and the attributes behind level 1's decision."""
        both = zip(self.gate.explain(items), self.level2.explain(items), strict=True)
        return [Explanation(level2.items or level1.items, level1.attributes) for level1, level2 in both]


class ContentCascade(TwoLevels):
    """A cascade whose level 2 is a multi-class SVM over the rating levels of the user's likes."""

    levels: Floats
    cost: float

    def profile_with_gate(self, gate: ContentGate, history: History) -> Profile:
        ratings = history.ratings[np.isin(history.items, gate.liked)]
        ratings = np.where(np.isnan(ratings), self.base_rates.like_rating, ratings)
        return _ContentProfile(gate, self, nearest_level(self.levels, ratings))


@dataclass
class _ContentProfile(_GateProfile):
    model: ContentCascade
    classes: Ints  # the rating level of each of the gate's likes

    @cached_property
    def svm(self) -> SVC:
        return fit_svc(self.gate.kernel(self.gate.liked), self.classes, self.model.cost)

    def _ratings(self, items: Ints) -> Floats:
        one_class = (self.classes == self.classes[0]).all()
        if one_class or not len(items):
            return np.full(len(items), self.model.levels[self.classes[0]])
        with sklearn.config_context(assume_finite=True):
            classes = self.svm.predict(self.gate.kernel(items))
        return self.model.levels[classes]

    def score(self, items: Ints) -> Scores:
        # A decision lies between −1 and 1, so it orders the items of one level without reaching the next.
        decisions = self.gate.decide(items)
        smallest_gap = np.diff(self.model.levels).min(initial=1)
        return _cascade_scores(self._ratings(items) + decisions * smallest_gap / 2, decisions)

    def predict(self, items: Ints) -> Floats:
        return self.model.rating(self.gate.decide(items), self._ratings(items))
