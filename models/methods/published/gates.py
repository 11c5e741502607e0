"""Level 1: an SVM for one user, fitted on request, on the content features of their likes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn.svm import SVC

from models.core.data import Bools, Floats, History, Ints
from models.core.method import Explanation, top
from models.core.parts import Part
from models.methods.content.features import ItemFeatures
from models.numerics.sparse_slices import Entries
from models.numerics.svm import fit_boundary, rbf_of_cosines
from models.ranking.contributions import strongest_contributions

_TOLERANCE = 1e-3  # libsvm's: a like that lies on the boundary may miss it by this much


def fit_svc(kernel: Floats, classes: Ints, cost: float, weights: Floats | None = None) -> SVC:
    """Fit an SVM classifier on the kernel of its examples."""
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=cost, kernel="precomputed", cache_size=1, random_state=0).fit(kernel, classes, weights)


@dataclass(frozen=True)
class ContentGate:
    """One user's fitted SVM, which accepts an item whose decision value is not negative.

    decision(x) = Σ weight(j)·exp(−γ‖x − x(j)‖²) − threshold
    """

    features: ItemFeatures
    gamma: float
    liked: Ints
    examples: Entries  # the likes, then any unrated items that the SVM saw
    weights: Floats
    threshold: float

    def kernel(self, items: Ints) -> Floats:
        """Return the RBF kernel, as items × examples."""
        cosines = self.features.cosines(self.features.take(items), self.examples)
        return rbf_of_cosines(cosines, self.gamma)

    def decide(self, items: Ints) -> Floats:
        """Return each item's decision value."""
        return np.einsum("ij,j->i", self.kernel(items), self.weights) - np.float32(self.threshold)

    def nearest(self, eligible: Bools, count: int) -> Ints:
        """Return the items likeliest to pass, by the decision's linear term, which takes one pass over all items."""
        direction = self.examples.total(self.weights, self.features.width)
        return top(self.features.dot(direction), eligible, count)

    def explain(self, items: Ints) -> list[Explanation]:
        """A like contributes what it adds over an unrelated item. That is split over the features the two share."""
        rows = self.features.take(items)
        cosines = self.features.cosines(rows, self.examples)
        unrelated = rbf_of_cosines(np.zeros(1, np.float32), self.gamma)
        by_example = (rbf_of_cosines(cosines, self.gamma) - unrelated) * self.weights
        explanations = strongest_contributions(self.liked, by_example[:, : len(self.liked)])

        per_cosine = np.divide(by_example, cosines, out=np.zeros_like(by_example), where=cosines != 0)
        # Examples × the entries of `rows`: each example's value for the entry's feature.
        shared = self.examples.to_csr(self.features.width)[:, rows.columns].tocoo()
        parts = shared.data * per_cosine[rows.owners[shared.col], shared.row]
        feature_weights = np.bincount(shared.col, parts, len(rows.columns))
        by_feature = rows._replace(values=rows.values * feature_weights)
        return self.features.add_attributes(explanations, by_feature)


class GateTrainer(Part, ABC):
    """The settings of one kind of SVM, from which each request fits the user's gate."""

    gamma: float

    @abstractmethod
    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> ContentGate:
        """Return the gate of these likes, each of which has features."""


class OneClassTrainer(GateTrainer):
    """Fits a one-class SVM on the likes."""

    nu: float

    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> ContentGate:
        examples = features.take(liked)
        # The rows of the Cholesky factor lie at the same distances as the likes, in far fewer dimensions.
        cosines = features.cosines(examples, examples).astype(np.float64)
        vectors = np.linalg.cholesky(cosines + 1e-4 * np.eye(len(liked)))
        weights, threshold = fit_boundary(vectors, self.nu, self.gamma)
        slack = _TOLERANCE / max(self.nu * len(liked), 1)
        return ContentGate(features, self.gamma, liked, examples, weights, threshold - slack)


class PositiveUnlabelledTrainer(GateTrainer):
    """Fits a two-class SVM of the likes against unrated items, some of which the user would like too.

    Each further round relabels as likes the unrated items that score highest, and fits again.
    """

    sample: Ints  # the items that have features, in random order
    n_unrated: int
    cost: float
    like_cost: float
    rounds: int
    relabelled: float  # the share of the unrated items that are likes in the last round

    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> ContentGate:
        drawn = self.sample[: self.n_unrated + len(history)]
        unrated = drawn[~np.isin(drawn, history.items)][: self.n_unrated]
        examples = features.take(np.concatenate([liked, unrated]))
        if not len(unrated):  # nothing to tell the likes from, so everything passes
            return ContentGate(features, self.gamma, liked, examples, np.zeros(len(liked), np.float32), 0.0)

        kernel = rbf_of_cosines(features.cosines(examples, examples), self.gamma).astype(np.float64)
        is_like = np.arange(examples.height) < len(liked)
        weights, threshold = self._fit_round(kernel, is_like)
        for done in range(1, self.rounds + 1):
            count = math.ceil(self.relabelled * len(unrated) * done / self.rounds)
            count = min(count, len(unrated) - 1)  # the SVM needs a negative
            scores = kernel[len(liked) :] @ weights
            promising = np.argsort(-scores, kind="stable")[:count]
            positive = is_like.copy()
            positive[len(liked) + promising] = True
            weights, threshold = self._fit_round(kernel, positive)
        return ContentGate(features, self.gamma, liked, examples, weights, threshold)

    def _fit_round(self, kernel: Floats, positive: Bools) -> tuple[Floats, float]:
        """Return each example's weight and the threshold, for these labels."""
        # The two classes weigh the same in all, before `like_cost` tips the balance.
        shares = np.where(positive, self.like_cost / positive.sum(), 1 / (~positive).sum())
        svm = fit_svc(kernel, positive.astype(np.int32), self.cost, shares * len(positive) / 2)
        weights = np.zeros(len(positive), np.float32)
        weights[svm.support_] = svm.dual_coef_[0]
        return weights, -float(svm.intercept_[0])
