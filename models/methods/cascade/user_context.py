"""What is worked out once for a request: from its history, and then from each set of candidates."""

import numpy as np

from models.core.data import Floats, History, Ints, Scale
from models.core.parts import Part
from models.methods.cascade.catalogue import Catalogue
from models.methods.cascade.rating.model import RatingModel
from models.methods.cascade.weighted_history import weigh
from models.numerics.svm import Boundaries, Boundary, rbf_of_cosines

HALF_TRUST_USERS = 1.0  # the taste vector of an item with this many users counts half


class SharedModels(Part):
    """What both levels and all signals may read."""

    catalogue: Catalogue
    ratings: RatingModel | None  # None where the data has no ratings
    svms: Boundaries
    scale: Scale
    ordered: bool  # whether the histories at training had an order. If not, the ranker cannot know what one means
    recent_time: float  # that of the newest rows at training


class UserContext:
    """One history, weighted and placed in taste space. An open basket becomes its newest moment."""

    def __init__(self, shared: SharedModels, history: History, basket: Ints | None = None) -> None:
        if basket is not None:
            history = history.followed_by(basket, earliest=shared.recent_time)
        self.shared = shared
        self.history = history
        self.in_basket = basket is not None
        self.weighted = weigh(history, shared.scale, shared.ordered, self.in_basket)
        self.vectors = shared.catalogue.taste.take(self.weighted.items)
        self.liked = self.weighted.items[self.weighted.liked_rows]
        self.rating_profile = shared.ratings.fold_in(history, self.vectors) if shared.ratings else None
        self._svm: Boundary | None = None

    @property
    def has_interests(self) -> bool:
        """Whether the history holds anything but outright dislikes."""
        return bool(self.weighted.weights.any())

    def svm(self) -> Boundary:
        """Return the user's SVM. It is found or fitted on first use, as predicting a rating does not need it."""
        if self._svm is None:  # not `cached_property`, which before Python 3.12 holds one lock for all instances
            self._svm = self.shared.svms.find(self.liked, self.vectors[self.weighted.liked_rows])
        return self._svm


class Candidates:
    """Distinct items to score for one user. Each array has a column for each of them."""

    def __init__(self, user: UserContext, items: Ints) -> None:
        catalogue = user.shared.catalogue
        self.items = items
        # Where each item stands among these, counted from 1, and 0 for all others.
        self.places = np.zeros(max(catalogue.n_trained, items.max(initial=0) + 1), np.int32)
        self.places[items] = np.arange(1, len(items) + 1)

        # A unit vector makes an item with one user look as certain as a famous one, so it is shrunk by its support.
        support = catalogue.support(items)
        trust = np.where(support > 0, support / (support + HALF_TRUST_USERS), 1)
        self.cosines: Floats = user.vectors @ catalogue.taste.take(items).T * trust  # a row for each history item

        # The SVM's score is log(its density at the item / at its boundary), so 0 on the boundary.
        svm = user.svm()
        kernel_values = rbf_of_cosines(self.cosines[user.weighted.liked_rows], user.shared.svms.gamma)
        self.svm_terms: Floats = svm.weights[:, None] * kernel_values  # a row for each like
        densities = self.svm_terms.sum(axis=0) if len(user.liked) else np.ones(len(items), np.float32)
        self.svm_scores: Floats = np.log(densities / svm.level + 1e-30)

        # What level 1 judges. The user's own likes are to their taste, wherever they lie.
        self.gate_scores: Floats = self.svm_scores.copy()
        liked_places = self.places[user.history.liked[user.history.liked < len(self.places)]]
        self.gate_scores[liked_places[liked_places > 0] - 1] = np.inf
