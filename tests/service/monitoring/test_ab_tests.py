from dataclasses import replace

import pytest

from service.monitoring import ab_reports, days
from service.training import retrain_policy, versions
from tests.support import planted
from tests.support.clients import LocalClient
from tests.support.monitoring import flush, kept_lists

FANS = [f"{genre}-fan-{fan}" for genre in planted.GENRES for fan in range(30)]
CHALLENGER = 1
CONTROL = 2


@pytest.fixture
def in_test(api):
    """A client of a store in which an A/B test is running."""
    planted.load(api)
    api.train("trending")
    api.train("popular")
    api.ok("POST", "/admin/ab-tests", {"challenger": CHALLENGER, "days": 2})
    api.sync()
    return api


def versions_by_user(api, user_ids=FANS):
    return {user_id: api.answer(user_id)["model_version"] for user_id in user_ids}


def test_an_ab_test_splits_users_alike_on_every_worker_and_finds_the_better_version(clock, in_test):
    api = in_test
    user_ids = [f"user-{number}" for number in range(120)]
    api.ok("POST", "/users", [{"user_id": user_id} for user_id in user_ids])
    assigned = versions_by_user(api, user_ids)
    n_challenged = list(assigned.values()).count(CHALLENGER)
    assert 45 <= n_challenged <= 75
    other_worker = LocalClient(api.store)
    assert versions_by_user(other_worker, user_ids) == assigned

    for user_id in user_ids[:6]:
        predicted = api.ok("POST", "/predictions", {"pairs": [{"user_id": user_id, "item_id": "jazz-1"}]})
        assert predicted["model_version"] == assigned[user_id]
        # A request may name the other arm's version, and that list must not count below.
        other_version = CONTROL if assigned[user_id] == CHALLENGER else CHALLENGER
        assert api.answer(user_id, model=other_version)["model_version"] == other_version
    flush(api)

    # Three in four of the challenger's users like the first item of their list, and one in four of the control's.
    likes = []
    for number, user_id in enumerate(user_ids):
        is_fourth = number % 4 == 0
        likes_it = not is_fourth if assigned[user_id] == CHALLENGER else is_fourth
        if likes_it:
            first_list = kept_lists(api, user_id)[0]
            likes.append({"user_id": user_id, "item_id": first_list["items"][0]["item_id"]})
    api.ok("POST", "/ratings", likes)
    ab_reports.update(api.store)

    test = api.ok("GET", "/admin/ab-tests/1")
    pleased = {like["user_id"] for like in likes}
    for arm, version in (("control", CONTROL), ("challenger", CHALLENGER)):
        in_arm = {user_id for user_id in user_ids if assigned[user_id] == version}
        assert test[arm]["sample"]["lists"] == len(in_arm)
        assert test[arm]["metrics"]["hit_rate"] == pytest.approx(len(in_arm & pleased) / len(in_arm))
    gap = test["differences"]["hit_rate"]
    low, high = gap["interval"]
    assert 0 < low < gap["difference"] < high
    assert gap["better"] == "challenger"


@pytest.mark.parametrize(
    ("good", "bad"), [({"event": "play"}, {"event": "skip"}), ({"rating": 5}, {"rating": 1})], ids=["events", "ratings"]
)
def test_a_hit_stays_when_the_user_comes_back_to_the_item_on_later_days(clock, in_test, good, bad):
    api = in_test
    pleased = FANS[::2]
    favourites = {user_id: api.top(user_id)[0] for user_id in FANS}
    flush(api)
    for user_id in FANS:
        api.rate(user_id, favourites[user_id], **(good if user_id in pleased else bad))

    hit_rates = []
    for _ in range(3):
        ab_reports.update(api.store)
        test = api.ok("GET", "/admin/ab-tests/1")
        hit_rates.append([test[arm]["metrics"]["hit_rate"] * test[arm]["sample"]["lists"] for arm in ab_reports.ARMS])
        clock.advance(days=1.1)
        api.ok("POST", "/ratings", [{"user_id": fan, "item_id": favourites[fan], **good} for fan in FANS])
    assert sum(hit_rates[0]) == pytest.approx(len(pleased))
    assert hit_rates[0] == hit_rates[1] == hit_rates[2]


def test_a_replaced_rating_follows_its_user_and_expires(clock, api):
    def posted(user_id):
        return [(row["item_id"], row["rating"]) for row in api.ok("GET", f"/users/{user_id}/export")["posted_ratings"]]

    for rating in (5, 1):
        for item_id in "ab":
            api.rate("visitor", item_id, rating)
    api.ok("POST", "/users/ann/merge", {"from": "visitor"})
    api.ok("DELETE", "/users/ann/ratings/b")
    assert (posted("visitor"), posted("ann")) == ([], [("a", 5), ("a", 1)])
    clock.advance(days=api.store.settings.monitor_days + 1)
    days.expire(api.store)
    assert posted("ann") == [("a", 1)]


def test_a_visitors_list_gets_the_hit_that_they_make_after_signing_in(clock, in_test):
    api = in_test
    api.rate("visitor", "jazz-1", event="view")
    offered = api.top("visitor")[0]
    api.ok("POST", "/users/ann/merge", {"from": "visitor"})
    flush(api)
    api.rate("ann", offered, event="purchase")
    ab_reports.update(api.store)
    test = api.ok("GET", "/admin/ab-tests/1")
    assert {test[arm]["metrics"]["hit_rate"] for arm in ab_reports.ARMS} == {1, None}
    assert len(kept_lists(api, "ann")) == 1
    api.ok("DELETE", "/users/ann")
    assert kept_lists(api, "visitor") == []


def test_a_test_holds_its_versions_and_automatic_retrains_until_it_ends(clock, in_test):
    store = in_test.store
    store.settings = replace(store.settings, keep_days=1)
    in_test.rate("ann", "jazz-1", 5)
    clock.advance(days=1.5)
    versions.expire(store)
    assert retrain_policy.retrain_if_due(store) is None
    assert len(versions.listed(store)) == 2

    clock.advance(days=1)
    in_test.sync()
    assert set(versions_by_user(in_test).values()) == {CONTROL}
    versions.expire(store)
    assert retrain_policy.retrain_if_due(store)
    assert len(versions.listed(store)) == 1


def test_a_test_ends_rather_than_keep_a_deleted_user_in_its_challenger(clock, api):
    planted.load(api)
    api.train("trending")
    api.ok("DELETE", "/users/jazz-fan-0")
    clock.advance(days=29)
    api.train("popular")
    api.ok("POST", "/admin/ab-tests", {"challenger": CHALLENGER, "days": 13})
    versions.expire(api.store)
    assert api.ok("GET", "/admin/ab-tests/1")["running"]

    clock.advance(days=1.5)
    versions.expire(api.store)
    assert not api.ok("GET", "/admin/ab-tests/1")["running"]
    assert [row["version"] for row in api.ok("GET", "/admin/models")["items"]] == [CONTROL]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("end_test", "active_version"),
    [
        pytest.param(lambda api: api.ok("POST", "/admin/ab-tests/1/stop"), CONTROL, id="stop"),
        pytest.param(lambda api: api.ok("POST", "/admin/models/1/activate"), CHALLENGER, id="activate"),
        pytest.param(lambda api: api.train(), 3, id="train"),
    ],
)
def test_stopping_activating_or_training_ends_a_test(in_test, end_test, active_version):
    api = in_test
    assert api.call("POST", "/admin/ab-tests", {"challenger": CHALLENGER}).status == 422  # one runs already
    end_test(api)
    api.sync()
    assert set(versions_by_user(api).values()) == {active_version}
    assert not api.ok("GET", "/admin/ab-tests")["items"][0]["running"]

    unknown_version = 9
    for challenger in (active_version, unknown_version):
        assert api.call("POST", "/admin/ab-tests", {"challenger": challenger}).fault == (422, "challenger")
