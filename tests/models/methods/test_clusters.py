"""k-means, against a sum by hand."""

import pytest

from tests.support.cases import METAL, TRACKS, fit, fold_in, history, indexes, listed, newcomer, table, two_camps


def test_k_means_shrinks_the_clusters_ratings_toward_the_baseline():
    data = table([[5, 1, 5, 1], [1, 5, 1, 5]] * 3)  # every bias is 0, and every residual ±2
    profile = fold_in("k-means", data, history({0: 5, 1: 1}), clusters=2, shrinkage=1)
    shrunk = 3 * 2 / (3 + 1)
    assert profile.predict(indexes(2, 3, 9)) == pytest.approx([3 + shrunk, 3 - shrunk, 3])


def test_k_means_chooses_few_clusters_for_two_camps_and_gives_a_fan_their_own():
    fitted = fit("k-means", two_camps())
    assert fitted.model.report()["settings"]["clusters"] <= 3
    assert set(listed(fitted, newcomer(METAL)) // TRACKS) == {METAL}
