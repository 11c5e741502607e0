"""What users with similar attributes liked, for a user who has no ratings yet."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Dataset, Floats
from models.core.parts import Part
from models.features.content import Content, fit_content
from models.numerics.neighbours import neighbour_scores, strongest_products
from models.numerics.sparse import CsrArrays, user_item_matrix

MAX_USERS = 50_000
FAVOURITES = 200
SHRINKAGE = 5


class Demographics(Part):
    """score(i) = Σ feature(f)·(the shrunk share of the users with feature f who liked i)."""

    content: Content
    favourites: CsrArrays  # for each feature
    n_items: int

    def scores(self, attributes: Attributes) -> Floats | None:
        """A score for each trained item, or None if these attributes tell nothing."""
        if not attributes or not len(self.favourites.columns):
            return None
        features = _both_signs(self.content.encode([attributes]))
        scores = neighbour_scores(self.favourites, features.indices, features.data, self.n_items)
        return scores if scores.any() else None


def fit_demographics(data: Dataset, seed: int = 0) -> Demographics:
    active = np.flatnonzero(np.bincount(data.users, data.likes, data.n_users))
    described = np.array([user for user in active.tolist() if data.user_attributes[user]], np.int64)
    users = np.sort(np.random.default_rng(seed).permutation(described)[:MAX_USERS])
    attributes = [data.user_attributes[user] for user in users]
    content = fit_content(attributes)
    if not content.width:
        return Demographics(content, CsrArrays.of(csr_array((0, 0))), data.n_items)
    members = _both_signs(content.encode(attributes))
    shares = csr_array(members.multiply(1 / (members.sum(axis=0) + SHRINKAGE)).T)
    likes = user_item_matrix(data, data.likes)[users]
    return Demographics(content, strongest_products(shares, likes, FAVOURITES, diagonal=True), data.n_items)


def _both_signs(features: csr_array) -> csr_array:
    """A vector attribute has negative features. Each direction becomes a feature of its own."""
    columns = 2 * features.indices + (features.data < 0)
    return csr_array((abs(features.data), columns, features.indptr), shape=(features.shape[0], 2 * features.shape[1]))
