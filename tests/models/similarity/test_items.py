import numpy as np

from models.core.data import Dataset, Scale
from models.methods.baselines.popularity import FixedScores
from models.similarity.index import fit_similarity_index

HIT, SHARES_FANS, SHARES_TITLE, HAS_ONE_FAN, UNRATED, UNKNOWN = range(6)


def similar_to(item):
    rows = [(user, HIT) for user in range(30)] + [(user, SHARES_FANS) for user in range(15, 45)]
    rows += [(0, HAS_ONE_FAN)] + [(user, SHARES_TITLE) for user in range(45, 50)]
    titles = ["red moon", "blue sea", "red moon", "green hill", "blue sea"]
    attributes = [{"title": title} for title in titles] + [{}]
    data = Dataset.of(Scale(), *zip(*rows, strict=True), user_attributes=[{}] * 50, item_attributes=attributes)
    model = FixedScores(np.zeros(6))
    return fit_similarity_index(model, data, seed=0).item_similarities(model, item, 6)


def test_shared_fans_outweigh_a_shared_title_and_a_single_fan():
    similarities = similar_to(HIT)
    assert similarities[SHARES_FANS] > 5 * similarities[HAS_ONE_FAN] > similarities[SHARES_TITLE]
    assert similarities.max() <= 1


def test_an_item_without_fans_has_neighbours_by_its_attributes():
    assert similar_to(UNRATED)[:UNRATED].argmax() == SHARES_FANS


def test_an_item_of_which_nothing_is_known_has_no_neighbours():
    assert not similar_to(UNKNOWN).any()
