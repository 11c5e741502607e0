"""The hybrids, against their members fitted alone."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

from cascade_errors import MethodError
from models.core.params import parse_params
from models.registry import find
from tests.support.cases import JAZZ, TRACKS, fit, fold_in, history, newcomer, table, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
SEEN = newcomer(JAZZ)


def test_weighted_sums_standardised_scores_and_averages_ratings():
    profile = fold_in("weighted", DATA, SEEN, methods="ease:3, baseline:0.5,vector")
    ease, baseline, vector = (fold_in(name, DATA, SEEN) for name in ("ease", "baseline", "vector"))
    standardised = [zscore(member.score(ITEMS).values) for member in (ease, baseline, vector)]
    assert profile.score(ITEMS).values == pytest.approx(np.dot([3, 0.5, 1], standardised), abs=1e-4)
    ratings = (0.5 * baseline.predict(ITEMS) + vector.predict(ITEMS)) / 1.5
    assert profile.predict(ITEMS) == pytest.approx(ratings)


def test_a_member_that_learnt_nothing_from_the_user_does_not_count():
    seen = history({}, attributes={"club": "metal"})
    profile = fold_in("weighted", DATA, seen, methods="ease:9,demographic")
    demographic = fold_in("demographic", DATA, seen)
    assert profile.fallback is None
    assert profile.score(ITEMS).values == pytest.approx(zscore(demographic.score(ITEMS).values), 1e-4)


def test_what_a_members_level_1_rejects_ranks_last():
    values = fold_in("weighted", DATA, SEEN, methods="cascade-pearson").score(ITEMS).values
    accepted = fold_in("cascade-pearson", DATA, SEEN).score(ITEMS).accepted
    assert values[accepted].min() >= values[~accepted].max()


@pytest.mark.parametrize(("user", "best"), [(0, "item-average"), (6, "user-average")])
def test_switching_gives_each_user_the_member_with_the_least_error_on_their_own_ratings(user, best):
    # Half of the users agree on each item. The others give every item the same rating.
    agreeing = [[1, 5] * TRACKS] * 6
    steady = [[rating] * 2 * TRACKS for rating in (2, 4) * 3]
    data = table(agreeing + steady, times=np.random.default_rng(0).random((12, 2 * TRACKS)))
    seen = data.history(user)
    profile = fold_in("switching", data, seen, methods="item-average,user-average", metric="mae")
    assert profile.predict(ITEMS) == pytest.approx(fold_in(best, data, seen).predict(ITEMS))


def test_switching_judges_lists_on_rows_that_the_members_copies_never_saw():
    # With random attributes, content knows nothing of taste.
    data = replace(DATA, item_attributes=list(np.random.default_rng(0).permutation(DATA.item_attributes)))
    model = fit("switching", data, methods="content-cosine,ease").model
    results = model.report()["members"]
    assert results["content-cosine"] < results["ease"] < 0.7


@pytest.mark.parametrize(
    "text", ["", "ease,", "ease,ease", "ease:0", "ease:-1", "ease:nan", "ease:9999", "weighted", "eeze", 7, "mf," * 99]
)
def test_a_bad_list_of_members_is_refused_before_training(text):
    with pytest.raises(MethodError, match=r"params\.methods: .*(must be|valid ones: .*ease)"):
        parse_params(find("weighted").params, {"methods": text})


def test_a_members_complaint_carries_its_name():
    with pytest.raises(MethodError, match="demographic: this method needs user attributes"):
        fit("weighted", table([[5, 1]]), methods="popular,demographic")
    with pytest.raises(MethodError, match="ease predicts no ratings"):
        fit("switching", DATA, methods="baseline,ease", metric="mae")
