from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

from cascade_errors import MethodError
from models.core.params import parse_params
from models.registry import find
from tests.support.cases import TRACKS, fit, history, newcomer, table, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)


def alone(name, seen, data=DATA):
    return fit(name, data).model.fold_in(seen)


def test_weighted_sums_standardised_scores_and_averages_ratings():
    seen = newcomer(0)
    profile = fit("weighted", DATA, methods="ease:3, baseline:0.5,vector").model.fold_in(seen)
    ease, baseline, vector = (alone(name, seen) for name in ("ease", "baseline", "vector"))
    expected = np.dot([3, 0.5, 1], [zscore(member.score(ITEMS).values) for member in (ease, baseline, vector)])
    assert profile.score(ITEMS).values == pytest.approx(expected, abs=1e-4)
    assert profile.predict(ITEMS) == pytest.approx((0.5 * baseline.predict(ITEMS) + vector.predict(ITEMS)) / 1.5)


def test_a_member_that_learnt_nothing_from_the_user_has_no_say():
    seen = history({}, attributes={"club": "metal"})
    profile = fit("weighted", DATA, methods="ease:9,demographic").model.fold_in(seen)
    assert profile.fallback is None
    assert profile.score(ITEMS).values == pytest.approx(zscore(alone("demographic", seen).score(ITEMS).values), 1e-4)


def test_what_a_members_level_1_rejects_ranks_last():
    values = fit("weighted", DATA, methods="cascade-pearson").model.fold_in(newcomer(0)).score(ITEMS).values
    accepted = alone("cascade-pearson", newcomer(0)).score(ITEMS).accepted
    assert values[accepted].min() >= values[~accepted].max()


def test_switching_gives_each_user_the_member_with_the_least_error_on_their_own_ratings():
    # Half of the users agree on each item. The others give every item the same rating.
    agreeing, steady = [[1, 5] * TRACKS] * 6, [[rating] * 2 * TRACKS for rating in (2, 4) * 3]
    data = table(agreeing + steady, times=np.random.default_rng(0).random((12, 2 * TRACKS)))
    model = fit("switching", data, methods="item-average,user-average", metric="mae").model
    for user, name in ((0, "item-average"), (6, "user-average")):
        seen = data.history(user)
        assert model.fold_in(seen).predict(ITEMS) == pytest.approx(alone(name, seen, data).predict(ITEMS))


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
