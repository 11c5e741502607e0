"""`content-cosine` and `naive-bayes`: a weight for each content feature, from one user's history alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import sklearn
from sklearn.naive_bayes import MultinomialNB

from models.core.data import Attributes, Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.methods.baselines.base_rates import BaseRates
from models.methods.content.features import ItemFeatures
from models.numerics.linear_algebra import unit
from models.numerics.sparse_slices import Entries
from models.ranking.contributions import strongest_contributions


class FeatureWeights(Model):
    """score(i) = features(i)·weights, where the weights are the mean of the likes' features, at unit length."""

    prior: BaseRates
    features: ItemFeatures

    def fold_in(self, history: History) -> Profile:
        rows = self.features.take(history.items)
        liked = rows.total(history.likes, self.features.width)
        if not liked.any():
            return self.prior.fallback(history)
        return _Weighed(self.features, history, rows, liked, *self.weigh(liked, rows, history))

    def weigh(self, liked: Floats, rows: Entries, history: History) -> tuple[Floats, float]:
        """The weights, and what is added to every score."""
        return unit(liked), 0.0

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        return replace(self, features=self.features.with_items(items, attributes))


class FeatureOdds(FeatureWeights):
    """The score is the log odds of like against dislike, under multinomial Naive Bayes."""

    catalogue: Floats  # the mean item
    smoothing: float

    def weigh(self, liked: Floats, rows: Entries, history: History) -> tuple[Floats, float]:
        dislikes, likes = history.likes == 0, float(history.likes.sum())
        disliked, odds = rows.total(dislikes, len(liked)), likes / max(dislikes.sum(), 1)
        if not disliked.any():  # as many average items as there are likes, or smoothing would favour rare features
            disliked, odds = self.catalogue * likes, 1.0
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            bayes = MultinomialNB(alpha=self.smoothing).fit(np.stack([disliked, liked]), [0, 1])
        return (bayes.feature_log_prob_[1] - bayes.feature_log_prob_[0]).astype(np.float32), float(np.log(odds))


@dataclass
class _Weighed(Profile):
    features: ItemFeatures
    history: History
    rows: Entries  # of the history
    liked: Floats  # the sum of the likes' features
    weights: Floats
    offset: float

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.features.dot(self.weights), eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.features.take(items).dot(self.weights) + self.offset)

    def explain(self, items: Ints) -> list[Explanation]:
        """A feature's share of the score is split among the likes that have it."""
        own, rows, width = self.features.take(items), self.rows, len(self.weights)
        liked = self.liked[own.columns]
        shares = own._replace(values=own.values * self.weights[own.columns] * (liked != 0))
        per_like = shares._replace(values=shares.values / np.where(liked, liked, 1)).to_csr(width)
        likes = rows._replace(values=rows.values * self.history.likes[rows.owners]).to_csr(width)
        return self.features.name(strongest_contributions(self.history.items, (per_like @ likes.T).toarray()), shares)


def _fit_cosine(data: Dataset, params: Params, run: Run) -> Model:
    return FeatureWeights(BaseRates.for_ranking(data), ItemFeatures.of(data))


def _fit_bayes(data: Dataset, params: Params, run: Run) -> Model:
    features = ItemFeatures.of(data, unsigned=True)
    rows = features.by_item
    catalogue = np.bincount(rows.columns, rows.values, features.width) / np.count_nonzero(np.diff(rows.starts))
    return FeatureOdds(BaseRates.for_ranking(data), features, catalogue.astype(np.float32), params["smoothing"])


CONTENT_COSINE = Method(
    "content-cosine",
    "Items whose attributes resemble the user's likes: places new items at once, and needs no other users.",
    _fit_cosine,
)
NAIVE_BAYES = Method(
    "naive-bayes",
    "Which attributes tell a user's likes from their dislikes: for new items, where users also say what they dislike.",
    _fit_bayes,
    (Param("smoothing", float, 0.1, "The count that every feature starts with.", 0.001, 100),),
)
