"""Naive Bayes over ratings, against a sum by hand."""

import pytest

from tests.support.cases import fold_in, history, indexes, table


def test_naive_bayes_cf_takes_the_other_ratings_as_evidence():
    data = table([[5, 1, 5], [5, 5, 5], [1, 1, 1], [5, None, 1], [1, 5, 1]])
    profile = fold_in("naive-bayes-cf", data, history({0: 5, 1: 1}), smoothing=1)
    # Of the 14 ratings 7 are low, so ten prior ratings add 10 × 7.5 / 14 to each level.
    prior = 75 / 14
    # Item 2's count of the level, times the likelihood of the user's rating of item 0, times that of item 1.
    low = (3 + prior) * (1 + 1) / (3 + 2) * (1 + 1) / (2 + 2)
    high = (2 + prior) * (2 + 1) / (2 + 2) * (1 + 1) / (2 + 2)
    assert profile.predict(indexes(2))[0] == pytest.approx((low + 5 * high) / (low + high))
    (explanation,) = profile.explain(indexes(2))
    assert explanation.items[0] == 0
