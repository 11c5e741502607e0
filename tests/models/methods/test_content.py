"""The methods that read attributes, against sums by hand."""

from dataclasses import replace

import numpy as np
import pytest

from models.methods.content.features import ItemFeatures
from tests.support.cases import fit, history, indexes, table, two_camps

# Each tag is on two items, so all weigh the same: an item's two features are √½ each.
TAGGED = table([[5] * 4], [{"tags": list(tags)} for tags in ("ab", "bc", "cd", "da")])
HALF = 0.5**0.5


def test_content_cosine_compares_with_the_mean_of_the_likes():
    profile = fit("content-cosine", TAGGED).model.fold_in(history({0: 5, 1: 5, 3: 1}))
    # The likes add up to a + 2b + c.
    assert profile.score(indexes(0, 2, 9)).values == pytest.approx(np.array([3, 1, 0]) * HALF / 6**0.5)
    assert profile.explain(indexes(2)) == [((1,), (("tags", "c"),))]


def test_a_weak_event_counts_less_than_a_like():
    profile = fit("content-cosine", TAGGED).model.fold_in(history({0: np.nan, 2: np.nan}, strengths=[1, 0.25]))
    first, second = profile.score(indexes(0, 2)).values
    assert first == pytest.approx(4 * second)


@pytest.mark.parametrize(
    ("ratings", "against", "prior"),
    [({0: 5, 1: 5, 2: 1}, [0, 0, 1, 1], 2), ({0: 5, 1: 5}, [1, 1, 1, 1], 1)],
    ids=["dislikes", "catalogue"],
)
def test_naive_bayes_gives_the_log_odds_of_a_like(ratings, against, prior):
    liked = np.array([1, 2, 1, 0]) * HALF + 0.5
    disliked = np.array(against) * HALF + 0.5
    a, _, _, d = np.log(liked / liked.sum()) - np.log(disliked / disliked.sum())
    profile = fit("naive-bayes", TAGGED, smoothing=0.5).model.fold_in(history(ratings))
    assert profile.score(indexes(3)).values[0] == pytest.approx(np.log(prior) + HALF * (d + a), 1e-5)


def test_demographic_gives_the_shrunk_share_of_like_users_who_liked_the_item():
    towns = [{"town": town} for town in "aabb"]
    data = replace(table([[5, 1], [5, 5], [1, 5], [1, 5]]), user_attributes=towns)
    model = fit("demographic", data).model
    from_known_town = model.fold_in(history({}, attributes={"town": "a"}))
    assert from_known_town.score(indexes(0, 1)).values == pytest.approx([2 / 7, 1 / 7])
    from_unknown_town = model.fold_in(history({}, attributes={"town": "c"}))
    assert from_unknown_town.fallback == "popular"


def test_cosines_equal_the_product_of_the_sparse_rows():
    features = ItemFeatures.of(two_camps())
    left = features.take(indexes(0, 45, 99, 7))
    right = features.take(indexes(7, 1, 2))
    expected = left.to_csr(features.width) @ right.to_csr(features.width).T
    np.testing.assert_allclose(features.cosines(left, right), expected.toarray(), atol=1e-6)
