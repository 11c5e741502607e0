"""history → candidates → level 1: the user's one-class SVM → level 2: neighbours rate and rank."""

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
from models.methods.cascade.ranker import Blend
from models.methods.cascade.signals.collaborative import TRENDING
from models.methods.cascade.signals.signal_models import Evidence, Reading
from models.methods.cascade.signals.similarity import SVM
from models.methods.cascade.unrated_shift import Placement
from models.numerics.neighbours import first_eligible
from models.numerics.svm import Boundaries


class Levels(Part):
    """Level 1's threshold and level 2's blend, for one kind of item."""

    gate: Gate
    blend: Blend


class Cascade(Model):
    evidence: Evidence
    svms: Boundaries
    rated: Levels
    unrated: Levels
    placement: Placement
    demographics: Demographics
    scale: Scale
    findings: dict[str, Any]

    def fold_in(self, history: History) -> Profile:
        reading = Reading(self.evidence, self.svms, self.scale, history)
        if len(reading.liked):
            return CascadeProfile(self, reading)
        return NoLikesProfile(self, reading, self.demographics.scores(history.attributes))

    @property
    def taste(self) -> TasteSpace:
        return self.evidence.similarity.taste

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "Cascade":
        items = np.asarray(items, np.int32)
        likeness, ratings = self.evidence.similarity.with_items(items, attributes), self.evidence.ratings
        ratings = ratings and ratings.with_items(items, attributes, likeness.taste)
        return replace(self, evidence=replace(self.evidence, similarity=likeness, ratings=ratings))

    def report(self) -> dict[str, Any]:
        return self.findings


@dataclass
class CascadeProfile(Profile):
    model: Cascade
    reading: Reading

    def candidates(self, eligible: Bools) -> Ints:
        return self.reading.pool(eligible)

    def score(self, items: Ints) -> Scores:
        model, reading, items = self.model, self.reading, np.ascontiguousarray(items, np.int32)
        (likeness, penalties), likes = reading.likeness_signals(items), len(reading.liked)
        rated = model.evidence.similarity.is_rated(items)
        accepted = likeness[:, SVM] >= model.rated.gate.threshold(likes)
        if np.count_nonzero(rated) == len(items):
            return Scores(model.rated.blend.score(reading.signals(items, likeness)) - penalties, accepted)
        scores, unrated = -penalties, ~rated
        accepted[unrated] = likeness[unrated, SVM] >= model.unrated.gate.threshold(likes)
        scores[rated] += model.rated.blend.score(reading.signals(items[rated], likeness[rated]))
        scores[unrated] += model.unrated.blend.score(reading.unrated_signals(items[unrated], likeness[unrated]))
        scores[unrated] = model.placement.place(
            scores[unrated], items[unrated] >= len(model.evidence.collaborative.standing)
        )
        return Scores(scores, accepted)

    def predict(self, items: Ints) -> Floats | None:
        ratings, rater = self.model.evidence.ratings, self.reading.rater
        return ratings.predict(rater, items, self.model.taste, self.model.scale) if ratings and rater else None

    def explain(self, items: Ints) -> list[Explanation]:
        items = np.ascontiguousarray(items, np.int32)
        return explain(self.reading, self.model.rated.blend, self.model.unrated.blend, items)


@dataclass
class NoLikesProfile(CascadeProfile):
    """Without a like there is no SVM: what similar users liked, or else what is trending, away from any dislikes."""

    similar_users: Floats | None

    def __post_init__(self) -> None:
        if not len(self.reading.history):
            self.fallback = "trending" if self.similar_users is None else "demographic"

    def candidates(self, eligible: Bools) -> Ints:
        trending = first_eligible(self.model.evidence.sources.trending, eligible, POOL)
        if self.similar_users is None:
            return trending
        return np.union1d(trending, top(self.similar_users, eligible))

    def score(self, items: Ints) -> Scores:
        trend = self.model.evidence.collaborative.standing[:, TRENDING]
        scores = lookup(trend, items) / (trend[self.model.evidence.sources.trending[:1]].sum() + 1e-9)
        if self.similar_users is not None:
            scores = 0.05 * scores + lookup(self.similar_users, items) / self.similar_users.max()
        return Scores(scores - self.reading.likeness_signals(items)[1])

    def explain(self, items: Ints) -> list[Explanation]:
        return [Explanation()] * len(items)
