"""Level 1: an SVM for one user, fitted on request, on the content features of their likes."""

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
from models.numerics.svm import fit_boundary
from models.ranking.contributions import strongest_contributions

_TOLERANCE = 1e-3  # libsvm's: a like that lies on the boundary may miss it by this much


def rbf_of(cosines: Floats, gamma: float) -> Floats:
    """exp(−γ‖x − y‖²) for unit vectors. An item without features is as far from all others as an unrelated one."""
    return np.exp((cosines - 1) * np.float32(2 * gamma))


def fit_svc(kernel: Floats, classes: Ints, cost: float, weights: Floats | None = None) -> SVC:
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=cost, kernel="precomputed", cache_size=1, random_state=0).fit(kernel, classes, weights)


@dataclass(frozen=True)
class Gate:
    """decision(x) = Σ weight(j)·exp(−γ‖x − x(j)‖²) − level. An item passes where that is not negative."""

    features: ItemFeatures
    gamma: float
    liked: Ints
    examples: Entries  # the likes, then any unrated items that the SVM saw
    weights: Floats
    level: float

    def kernel(self, items: Ints) -> Floats:
        """Items × examples."""
        return rbf_of(self.features.cosines(self.features.take(items), self.examples), self.gamma)

    def decide(self, items: Ints) -> Floats:
        return np.einsum("ij,j->i", self.kernel(items), self.weights) - np.float32(self.level)

    def nearest(self, eligible: Bools, count: int) -> Ints:
        """The likeliest to pass, by the decision's linear term, which takes one pass over the catalogue."""
        return top(self.features.dot(self.examples.total(self.weights, self.features.width)), eligible, count)

    def explain(self, items: Ints) -> list[Explanation]:
        """A like's share is what it adds over an unrelated item. It is split over the features that the two share."""
        own = self.features.take(items)
        cosines = self.features.cosines(own, self.examples)
        shares = (rbf_of(cosines, self.gamma) - rbf_of(np.zeros(1, np.float32), self.gamma)) * self.weights
        per_cosine = np.divide(shares, cosines, out=np.zeros_like(shares), where=cosines != 0)
        theirs = self.examples.to_csr(self.features.width)[:, own.columns].tocoo()
        pulls = np.bincount(theirs.col, theirs.data * per_cosine[own.owners[theirs.col], theirs.row], len(own.columns))
        named = strongest_contributions(self.liked, shares[:, : len(self.liked)])
        return self.features.name(named, own._replace(values=own.values * pulls))


class Gatekeeper(Part, ABC):
    gamma: float

    @abstractmethod
    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> Gate:
        """The gate of these likes, each of which has features."""


class OneClass(Gatekeeper):
    nu: float

    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> Gate:
        examples = features.take(liked)
        # The rows of the Cholesky factor lie at the same distances as the likes, in far fewer dimensions.
        cosines = features.cosines(examples, examples).astype(np.float64)
        vectors = np.linalg.cholesky(cosines + 1e-4 * np.eye(len(liked)))
        weights, level = fit_boundary(vectors, self.nu, self.gamma)
        slack = _TOLERANCE / max(self.nu * len(liked), 1)
        return Gate(features, self.gamma, liked, examples, weights, level - slack)


class AgainstUnrated(Gatekeeper):
    """A two-class SVM of the likes against unrated items, some of which the user would like too.

    Each further round relabels as likes the unrated items that score highest, and fits again.
    """

    sample: Ints  # the described items, in random order
    unrated: int
    cost: float
    like_cost: float
    rounds: int
    relabelled: float

    def fit(self, features: ItemFeatures, liked: Ints, history: History) -> Gate:
        drawn = self.sample[: self.unrated + len(history)]
        drawn = drawn[~np.isin(drawn, history.items)][: self.unrated]
        examples = features.take(np.concatenate([liked, drawn]))
        weights, level = np.zeros(examples.height, np.float32), 0.0
        if not len(drawn):  # nothing to tell the likes from, so everything passes
            return Gate(features, self.gamma, liked, examples, weights, level)
        kernel = rbf_of(features.cosines(examples, examples), self.gamma).astype(np.float64)
        positive = np.arange(examples.height) < len(liked)
        for done in range(self.rounds + 1):
            if done:
                count = min(int(np.ceil(self.relabelled * len(drawn) * done / self.rounds)), len(drawn) - 1)
                positive[len(liked) :] = False
                positive[len(liked) + np.argsort(-kernel[len(liked) :] @ weights, kind="stable")[:count]] = True
            # The two classes weigh the same in all, before `like_cost` tips the balance.
            costs = np.where(positive, self.like_cost / positive.sum(), 1 / (~positive).sum()) * len(positive) / 2
            svm = fit_svc(kernel, positive.astype(np.int32), self.cost, costs)
            weights = np.zeros(examples.height, np.float32)
            weights[svm.support_], level = svm.dual_coef_[0], -float(svm.intercept_[0])
        return Gate(features, self.gamma, liked, examples, weights, level)
