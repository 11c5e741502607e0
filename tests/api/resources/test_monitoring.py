import threading
from dataclasses import replace

import pytest

from service.monitoring import ab_tests, days, recorder
from service.training import retrain_policy, versions
from storage.evaluation import served_lists
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import LocalClient
from tests.support.machine import eventually

FANS = [f"{genre}-fan-{fan}" for genre in planted.GENRES for fan in range(30)]


@pytest.fixture
def clock(monkeypatch):
    """Starts at noon, so that no test straddles two days by chance."""
    real, offset = timestamps.now, [timestamps.DAY // 2 - timestamps.now() % timestamps.DAY]
    monkeypatch.setattr(timestamps, "now", lambda: real() + sum(offset))
    return lambda days: offset.append(int(days * timestamps.DAY))


def flush(api):
    api.app.extensions["cascade"].recorder.flush()


def quality(api):
    flush(api)
    days.update(api.store)
    return api.ok("GET", "/admin/monitoring")["items"]


def kept(api, user):
    return api.ok("GET", f"/users/{user}/export")["served_lists"]


def test_a_day_is_scored_by_the_ratings_that_follow(clock, trained):
    first, second = (trained.answer(user)["items"] for user in ("jazz-fan-0", "metal-fan-0"))
    trained.answer("jazz-fan-0")  # from the cache
    trained.answer("stranger")
    trained.rate("jazz-fan-0", first[0]["item_id"], 5)
    trained.rate("metal-fan-0", second[0]["item_id"], 1)
    trained.rate("metal-fan-0", second[1]["item_id"], 5, timestamp=timestamps.to_iso(timestamps.now() - timestamps.DAY))
    (today,) = quality(trained)
    assert (today["lists"], today["model_version"], today["settled"]) == (4, 1, False)
    assert today["sample"] == {"lists": 3, "users": 2, "ratings": 2}
    errors = 5 - first[0]["predicted_rating"], second[0]["predicted_rating"] - 1
    expected = {
        "hit_rate": 2 / 3,
        "mae": sum(errors) / 2,
        "rmse": (sum(error**2 for error in errors) / 2) ** 0.5,
        "coverage": len({item["item_id"] for item in first + second}) / 60,
        "fallback_share": 1 / 4,
    }
    assert today["metrics"] == pytest.approx(expected)

    clock(1.1)
    trained.rate("metal-fan-0", second[2]["item_id"], 5)  # too late to count
    trained.train("popular")
    trained.answer("jazz-fan-0")
    assert [(day["model_version"], day["lists"]) for day in quality(trained)] == [(1, 4), (2, 1)]
    clock(14)
    assert quality(trained)[0]["settled"]
    days.expire(trained.store)
    assert [listed["model_version"] for listed in kept(trained, "jazz-fan-0")] == [2]
    assert quality(trained)[0]["metrics"] == pytest.approx(expected)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("rate", "expected"), [(0.001, 5), (0, 0)])
def test_past_the_rate_lists_are_counted_but_not_kept(clock, store, monkeypatch, rate, expected):
    monkeypatch.setattr(recorder, "BURST", 5)
    store.settings = replace(store.settings, monitor_rate=rate)
    api = planted.load(LocalClient(store))
    for _ in range(2):
        for _ in range(10):
            api.answer("jazz-fan-0")
        flush(api)
    assert len(kept(api, "jazz-fan-0")) == expected
    assert [(day["lists"], day["model_version"]) for day in quality(api)] == [(20, None)]


def test_a_deleted_users_lists_go_and_a_late_flush_brings_none_back(api):
    planted.load(api).answer("jazz-fan-0")
    flush(api)
    assert len(kept(api, "jazz-fan-0")) == 1
    for user in ("jazz-fan-0", "jazz-fan-1", "stranger"):
        api.answer(user)
    api.ok("DELETE", "/users/jazz-fan-0")
    api.rate("jazz-fan-0", "jazz-1", 5)
    flush(api)
    assert [len(kept(api, user)) for user in ("jazz-fan-0", "jazz-fan-1", "stranger")] == [0, 1, 0]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_deletion_waits_for_a_flush_that_is_under_way(api):
    def waiting():
        with api.store.connect() as other:
            return other.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()

    api.rate("ann", "so-what")
    deletion = threading.Thread(target=api.ok, args=("DELETE", "/users/ann"))
    with api.store.write() as connection:
        served_lists.add(connection, [served_lists.ServedList("ann", timestamps.now(), 1, [])])
        deletion.start()
        eventually(lambda: waiting() or not deletion.is_alive())
    deletion.join()
    assert kept(api, "ann") == []


@pytest.fixture
def tested(api):
    planted.load(api).train("trending")
    api.train("popular")
    api.ok("POST", "/admin/ab-tests", {"challenger": 1, "days": 2})
    api.sync()
    return api


def arms(api, users=FANS):
    return {user: api.answer(user)["model_version"] for user in users}


def test_an_ab_test_splits_users_alike_on_every_worker_and_finds_the_better_version(clock, tested):
    users = [f"user-{number}" for number in range(120)]
    tested.ok("POST", "/users", [{"user_id": user} for user in users])
    split = arms(tested, users)
    assert 45 <= list(split.values()).count(1) <= 75
    assert arms(LocalClient(tested.store), users) == split
    for user in users[:6]:
        predicted = tested.ok("POST", "/predictions", {"pairs": [{"user_id": user, "item_id": "jazz-1"}]})
        assert predicted["model_version"] == split[user]
        assert tested.answer(user, model=3 - split[user])["model_version"] != split[user]  # and it does not count
    flush(tested)
    likes = [user for place, user in enumerate(users) if (place % 4 > 0) == (split[user] == 1)]
    tested.ok(
        "POST",
        "/ratings",
        [{"user_id": user, "item_id": kept(tested, user)[0]["items"][0]["item_id"]} for user in likes],
    )
    ab_tests.update(tested.store)
    test = tested.ok("GET", "/admin/ab-tests/1")
    for arm, version in (("control", 2), ("challenger", 1)):
        theirs = {user for user in users if split[user] == version}
        assert test[arm]["sample"]["lists"] == len(theirs)
        assert test[arm]["metrics"]["hit_rate"] == pytest.approx(len(theirs & set(likes)) / len(theirs))
    gap = test["differences"]["hit_rate"]
    assert (gap["better"], 0 < gap["interval"][0] < gap["difference"] < gap["interval"][1]) == ("challenger", True)


def test_a_test_holds_its_versions_and_automatic_retrains_until_it_ends(clock, tested):
    tested.store.settings = replace(tested.store.settings, keep_days=1)
    tested.rate("ann", "jazz-1", 5)
    clock(1.5)
    versions.expire(tested.store)
    assert retrain_policy.retrain_if_due(tested.store) is None
    assert len(versions.listed(tested.store)) == 2
    clock(1)
    tested.sync()
    assert set(arms(tested).values()) == {2}
    versions.expire(tested.store)
    assert retrain_policy.retrain_if_due(tested.store)
    assert len(versions.listed(tested.store)) == 1


def test_a_test_ends_rather_than_keep_a_deleted_user_in_its_challenger(clock, api):
    planted.load(api).train("trending")
    api.ok("DELETE", "/users/jazz-fan-0")
    clock(29)
    api.train("popular")
    api.ok("POST", "/admin/ab-tests", {"challenger": 1, "days": 13})
    versions.expire(api.store)
    assert api.ok("GET", "/admin/ab-tests/1")["running"]
    clock(1.5)
    versions.expire(api.store)
    assert not api.ok("GET", "/admin/ab-tests/1")["running"]
    assert [row["version"] for row in api.ok("GET", "/admin/models")["items"]] == [2]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("ending", "version"), [("ab-tests/1/stop", 2), ("models/1/activate", 1), (None, 3)])
def test_stopping_activating_or_training_ends_a_test(tested, ending, version):
    assert tested.call("POST", "/admin/ab-tests", {"challenger": 1}).status == 422
    if ending:
        tested.ok("POST", f"/admin/{ending}")
    else:
        tested.train()
    tested.sync()
    assert set(arms(tested).values()) == {version}
    assert not tested.ok("GET", "/admin/ab-tests")["items"][0]["running"]
    for challenger in (version, 9):
        assert tested.call("POST", "/admin/ab-tests", {"challenger": challenger}).fault == (422, "challenger")
