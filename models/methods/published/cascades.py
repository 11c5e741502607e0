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
from models.methods.published.gates import Gate, Gatekeeper, fit_svc
from models.numerics.svm import newest_likes

_BY_CONTENT = 50  # candidates that level 1 adds to level 2's, which is how unrated items get in


class GateAlone(Model):
    """Sorts by level 1's decision value."""

    prior: BaseRates
    features: ItemFeatures
    gatekeeper: Gatekeeper

    def fold_in(self, history: History) -> Profile:
        liked = self.features.described(newest_likes(history))
        if not len(liked):
            return self.without_likes(history)
        return self.behind(self.gatekeeper.fit(self.features, liked, history), history)

    def without_likes(self, history: History) -> Profile:
        return self.prior.fallback(history)

    def behind(self, gate: Gate, history: History) -> Profile:
        return _Decided(gate)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        return replace(self, features=self.features.with_items(items, attributes))


@dataclass
class _Decided(Profile):
    gate: Gate

    def candidates(self, eligible: Bools) -> Ints:
        return self.gate.nearest(eligible, POOL)

    def score(self, items: Ints) -> Scores:
        decisions = self.gate.decide(items)
        return Scores(decisions, decisions >= 0)

    def explain(self, items: Ints) -> list[Explanation]:
        return self.gate.explain(items)


class TwoLevels(GateAlone):
    """An accepted item gets level 2's rating, clipped to the liked part of the scale, and a rejected one a low one."""

    scale: Scale
    rejected_rating: float

    def rating(self, decisions: Floats, ratings: Floats) -> Floats:
        return np.where(decisions >= 0, ratings.clip(self.scale.like, self.scale.high), self.rejected_rating)

    def without_likes(self, history: History) -> Profile:
        return _Ungated(self, history)


@dataclass
class _Ungated(Profile):
    """A history without a described like has no SVM. The baseline rating decides, so the error bounds still hold."""

    model: TwoLevels
    history: History
    fallback = "popular"

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.model.prior.popularity, eligible)

    def score(self, items: Ints) -> Scores:
        baseline = self.model.prior.baseline(self.history, items)
        return Scores(lookup(self.model.prior.popularity, items), baseline >= self.model.scale.like)

    def predict(self, items: Ints) -> Floats:
        baseline = self.model.prior.baseline(self.history, items)
        return self.model.rating(baseline - self.model.scale.like, baseline)


def _tiered(scores: Floats, decisions: Floats) -> Scores:
    """Level 2 orders what passed. Of the rest, the nearest misses come first."""
    return Scores(np.where(decisions >= 0, scores, decisions), decisions >= 0)


class CollaborativeCascade(TwoLevels):
    level2: Model

    def behind(self, gate: Gate, history: History) -> Profile:
        return _Collaborative(gate, self, self.level2.fold_in(history))


@dataclass
class _Collaborative(_Decided):
    model: TwoLevels
    level2: Profile

    def candidates(self, eligible: Bools) -> Ints:
        if self.level2.fallback:
            return super().candidates(eligible)
        return np.union1d(self.level2.candidates(eligible), self.gate.nearest(eligible, _BY_CONTENT))

    def _ratings(self, items: Ints) -> Floats:
        ratings = self.level2.predict(items)
        assert ratings is not None
        return ratings

    def score(self, items: Ints) -> Scores:
        scores = self._ratings(items) if self.level2.fallback else self.level2.score(items).values
        return _tiered(scores, self.gate.decide(items))

    def predict(self, items: Ints) -> Floats:
        return self.model.rating(self.gate.decide(items), self._ratings(items))

    def explain(self, items: Ints) -> list[Explanation]:
        """The history items behind level 2's rating, and the attributes behind level 1's decision."""
        both = zip(self.gate.explain(items), self.level2.explain(items), strict=True)
        return [Explanation(second.items or first.items, first.attributes) for first, second in both]


class ContentCascade(TwoLevels):
    """Level 2 is a multi-class SVM over the levels of the user's likes. Level 1's decision orders each level."""

    levels: Floats
    cost: float

    def behind(self, gate: Gate, history: History) -> Profile:
        ratings = history.ratings[np.isin(history.items, gate.liked)]
        ratings = np.where(np.isnan(ratings), self.prior.like_rating, ratings)
        return _Graded(gate, self, nearest_level(self.levels, ratings))


@dataclass
class _Graded(_Decided):
    model: ContentCascade
    classes: Ints  # of the gate's likes

    @cached_property
    def svm(self) -> SVC:
        return fit_svc(self.gate.kernel(self.gate.liked), self.classes, self.model.cost)

    def _ratings(self, items: Ints) -> Floats:
        if not len(items) or not np.ptp(self.classes):
            return np.full(len(items), self.model.levels[self.classes[0]])
        with sklearn.config_context(assume_finite=True):
            return self.model.levels[self.svm.predict(self.gate.kernel(items))]

    def score(self, items: Ints) -> Scores:
        decisions = self.gate.decide(items)  # between −1 and 1
        step = np.diff(self.model.levels).min(initial=1)
        return _tiered(self._ratings(items) + decisions * step / 2, decisions)

    def predict(self, items: Ints) -> Floats:
        return self.model.rating(self.gate.decide(items), self._ratings(items))
