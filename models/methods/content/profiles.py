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


class ContentCosine(Model):
    """Scores an item by its cosine with the mean of the user's likes.

    score(i) = features(i)·weights, where the weights are the sum of the likes' features, at unit length.
    """

    base_rates: BaseRates
    features: ItemFeatures

    def fold_in(self, history: History) -> Profile:
        history_rows = self.features.take(history.items)
        liked_totals = history_rows.total(history.likes, self.features.width)
        if not liked_totals.any():
            return self.base_rates.fallback(history)
        weights, intercept = self.fit_weights(liked_totals, history_rows, history)
        return _LinearProfile(self.features, history, history_rows, liked_totals, weights, intercept)

    def fit_weights(self, liked_totals: Floats, history_rows: Entries, history: History) -> tuple[Floats, float]:
        """Return a weight for each feature, and the intercept that is added to every score."""
        return unit(liked_totals), 0.0

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        return replace(self, features=self.features.with_items(items, attributes))


class ContentNaiveBayes(ContentCosine):
    """Scores an item by the log odds of a like against a dislike, under multinomial Naive Bayes."""

    mean_item: Floats
    smoothing: float

    def fit_weights(self, liked_totals: Floats, history_rows: Entries, history: History) -> tuple[Floats, float]:
        is_dislike = history.likes == 0
        n_likes = float(history.likes.sum())
        disliked_totals = history_rows.total(is_dislike, len(liked_totals))
        if disliked_totals.any():
            prior_odds = n_likes / is_dislike.sum()
        else:
            # Average items stand for the dislikes: as many as there are likes, or smoothing would favour rare features.
            disliked_totals = self.mean_item * n_likes
            prior_odds = 1.0
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            bayes = MultinomialNB(alpha=self.smoothing).fit(np.stack([disliked_totals, liked_totals]), [0, 1])
        given_dislike, given_like = bayes.feature_log_prob_
        return (given_like - given_dislike).astype(np.float32), float(np.log(prior_odds))


@dataclass
class _LinearProfile(Profile):
    """score(i) = features(i)·weights + intercept."""

    features: ItemFeatures
    history: History
    history_rows: Entries
    liked_totals: Floats  # the sum of the likes' features
    weights: Floats
    intercept: float

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.features.dot(self.weights), eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.features.take(items).dot(self.weights) + self.intercept)

    def explain(self, items: Ints) -> list[Explanation]:
        """A feature's contribution to the score is split among the likes that have it."""
        rows = self.features.take(items)
        totals = self.liked_totals[rows.columns]
        in_a_like = totals != 0
        by_feature = rows._replace(values=rows.values * self.weights[rows.columns] * in_a_like)
        per_unit = rows._replace(values=by_feature.values / np.where(in_a_like, totals, 1))

        strengths = self.history.likes[self.history_rows.owners]
        likes = self.history_rows._replace(values=self.history_rows.values * strengths)
        by_like = per_unit.to_csr(self.features.width) @ likes.to_csr(self.features.width).T
        explanations = strongest_contributions(self.history.items, by_like.toarray())
        return self.features.add_attributes(explanations, by_feature)


def _fit_cosine(data: Dataset, params: Params, run: Run) -> Model:
    return ContentCosine(BaseRates.for_ranking(data), ItemFeatures.of(data))


def _fit_bayes(data: Dataset, params: Params, run: Run) -> Model:
    features = ItemFeatures.of(data, non_negative=True)
    rows = features.by_item
    totals = np.bincount(rows.columns, rows.values, features.width)
    items_with_features = np.count_nonzero(np.diff(rows.starts))
    mean_item = (totals / items_with_features).astype(np.float32)
    return ContentNaiveBayes(BaseRates.for_ranking(data), features, mean_item, params["smoothing"])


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
