import numpy as np

from models.core.data import Dataset, Scale
from models.methods.baselines.popularity import FixedScores
from models.numerics.linear_algebra import unit
from models.similarity.index import fit_similarity_index


def test_users_are_as_similar_as_the_cosine_of_their_likes_in_taste_space():
    likes = np.random.default_rng(0).random((30, 20)) < 0.3
    users, items = np.nonzero(likes)
    data = Dataset.of(Scale(), users, items, user_attributes=[{}] * 30, item_attributes=[{}] * 20)
    model = FixedScores(np.zeros(20))
    index = fit_similarity_index(model, data, seed=0)

    directions = unit(likes @ index.taste(model).take(np.arange(20)))
    found = index.user_similarities(model, data.history(3))
    np.testing.assert_allclose(found, directions @ directions[3], atol=0.01)  # the index keeps a byte for each axis
