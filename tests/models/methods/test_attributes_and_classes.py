"""The content, demographic, Naive Bayes and cluster equations, by hand."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.cases import fit, history, indexes, table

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
    liked, disliked = (np.array(counts) * HALF + 0.5 for counts in ([1, 2, 1, 0], against))
    logs = np.log(liked / liked.sum() / (disliked / disliked.sum()))
    profile = fit("naive-bayes", TAGGED, smoothing=0.5).model.fold_in(history(ratings))
    assert profile.score(indexes(3)).values[0] == pytest.approx(np.log(prior) + HALF * (logs[3] + logs[0]), 1e-5)


def test_demographic_gives_the_shrunk_share_of_like_users_who_liked_the_item():
    data = table([[5, 1], [5, 5], [1, 5], [1, 5]])
    model = fit("demographic", replace(data, user_attributes=[{"town": town} for town in "aabb"])).model
    assert model.fold_in(history({}, attributes={"town": "a"})).score(indexes(0, 1)).values == pytest.approx(
        [2 / 7, 1 / 7]
    )
    assert model.fold_in(history({}, attributes={"town": "c"})).fallback == "popular"


def test_naive_bayes_cf_takes_the_other_ratings_as_evidence():
    data = table([[5, 1, 5], [5, 5, 5], [1, 1, 1], [5, None, 1], [1, 5, 1]])
    profile = fit("naive-bayes-cf", data, smoothing=1).model.fold_in(history({0: 5, 1: 1}))
    # Of the 14 ratings 7 are low, so ten usual ratings add 10 × 7.5 / 14 to each level of the prior.
    low = (3 + 75 / 14) * (1 + 1) / (3 + 2) * (1 + 1) / (2 + 2)
    high = (2 + 75 / 14) * (2 + 1) / (2 + 2) * (1 + 1) / (2 + 2)
    assert profile.predict(indexes(2))[0] == pytest.approx((low + 5 * high) / (low + high))
    assert profile.explain(indexes(2))[0].items[0] == 0


def test_k_means_shrinks_the_clusters_ratings_toward_the_baseline():
    data = table([[5, 1, 5, 1], [1, 5, 1, 5]] * 3)  # every bias is 0, and every residual ±2
    profile = fit("k-means", data, clusters=2, shrinkage=1).model.fold_in(history({0: 5, 1: 1}))
    assert profile.predict(indexes(2, 3, 9)) == pytest.approx([3 + 6 / 4, 3 - 6 / 4, 3])
