"""Score items for a user who has no history yet, by what users with similar attributes liked."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Dataset, Floats, Ints
from models.core.parts import Part
from models.features.content import Content, fit_content
from models.numerics.neighbours import neighbour_scores, strongest_products
from models.numerics.sparse import CsrArrays, user_item_matrix

MAX_USERS = 50_000  # the fit reads a random sample of this many
FAVOURITES = 200  # items kept for each feature
SHRINKAGE = 5  # added to each feature's number of users, so that a rare feature counts less


class Demographics(Part):
    """The favourite items of the users who have each attribute feature.

    score(i) = Σ feature(f)·(the shrunk share of the users with feature f who liked i)
    """

    content: Content
    favourites: CsrArrays  # features × items
    n_items: int

    def scores(self, attributes: Attributes) -> Floats | None:
        """Return a score for each trained item, or None if these user attributes tell nothing."""
        if not attributes or not len(self.favourites.columns):
            return None
        features = _split_signs(self.content.encode([attributes]))
        scores = neighbour_scores(self.favourites, features.indices, features.data, self.n_items)
        return scores if scores.any() else None


def fit_demographics(data: Dataset, seed: int = 0) -> Demographics:
    """Learn each feature's favourite items from the users who have both attributes and likes."""
    users = _sample_users(data, seed)
    attributes = [data.user_attributes[user] for user in users]
    content = fit_content(attributes)
    if not content.width:
        return Demographics(content, CsrArrays.of(csr_array((0, 0))), data.n_items)
    features = _split_signs(content.encode(attributes))
    totals = features.sum(axis=0) + SHRINKAGE
    shares = csr_array(features.multiply(1 / totals).T)  # features × users
    likes = user_item_matrix(data, data.likes)[users]
    favourites = strongest_products(shares, likes, FAVOURITES, diagonal=True)
    return Demographics(content, favourites, data.n_items)


def _sample_users(data: Dataset, seed: int) -> Ints:
    """Return up to MAX_USERS users who have both likes and attributes, ascending."""
    with_likes = np.unique(data.users[data.likes > 0])
    described = np.array([user for user in with_likes.tolist() if data.user_attributes[user]], np.int64)
    shuffled = np.random.default_rng(seed).permutation(described)
    return np.sort(shuffled[:MAX_USERS])


def _split_signs(features: csr_array) -> csr_array:
    """Split each feature into its positive and its negative part, as vector attributes have negative features."""
    height, width = features.shape
    columns = 2 * features.indices + (features.data < 0)
    return csr_array((abs(features.data), columns, features.indptr), shape=(height, 2 * width))
