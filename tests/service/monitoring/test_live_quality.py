import math
import threading
from dataclasses import replace

import pytest

from service.monitoring import days, recorder
from storage.evaluation import served_lists
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import LocalClient
from tests.support.machine import eventually
from tests.support.monitoring import flush, kept_lists


def figures_by_day(api):
    flush(api)
    days.update(api.store)
    return api.ok("GET", "/admin/monitoring")["items"]


def test_a_day_is_scored_by_the_ratings_that_follow(clock, trained):
    jazz_list = trained.answer("jazz-fan-0")["items"]
    metal_list = trained.answer("metal-fan-0")["items"]
    trained.answer("jazz-fan-0")  # from the cache
    trained.answer("stranger")
    trained.rate("jazz-fan-0", jazz_list[0]["item_id"], 5)
    trained.rate("metal-fan-0", metal_list[0]["item_id"], 1)
    yesterday = timestamps.to_iso(timestamps.now() - timestamps.DAY)
    trained.rate("metal-fan-0", metal_list[1]["item_id"], 5, timestamp=yesterday)  # too early to count

    (today,) = figures_by_day(trained)
    assert today["lists"] == 4
    assert today["model_version"] == 1
    assert today["settled"] is False
    assert today["sample"] == {"lists": 3, "users": 2, "ratings": 2}
    jazz_error = 5 - jazz_list[0]["predicted_rating"]
    metal_error = metal_list[0]["predicted_rating"] - 1
    listed_ids = {item["item_id"] for item in jazz_list + metal_list}
    expected = {
        "hit_rate": 2 / 3,
        "mae": (jazz_error + metal_error) / 2,
        "rmse": math.sqrt((jazz_error**2 + metal_error**2) / 2),
        "coverage": len(listed_ids) / 60,
        "fallback_share": 1 / 4,
    }
    assert today["metrics"] == pytest.approx(expected)

    clock.advance(days=1.1)
    trained.rate("metal-fan-0", metal_list[2]["item_id"], 5)  # too late to count
    trained.train("popular")
    trained.answer("jazz-fan-0")
    assert [(day["model_version"], day["lists"]) for day in figures_by_day(trained)] == [(1, 4), (2, 1)]

    clock.advance(days=14)
    assert figures_by_day(trained)[0]["settled"]
    days.expire(trained.store)
    assert [served["model_version"] for served in kept_lists(trained, "jazz-fan-0")] == [2]
    assert figures_by_day(trained)[0]["metrics"] == pytest.approx(expected)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("rate", "n_kept"), [(0.001, 5), (0, 0)])
def test_past_the_rate_lists_are_counted_but_not_kept(clock, store, monkeypatch, rate, n_kept):
    monkeypatch.setattr(recorder, "BURST", 5)
    store.settings = replace(store.settings, monitor_rate=rate)
    api = planted.load(LocalClient(store))
    for _ in range(2):
        for _ in range(10):
            api.answer("jazz-fan-0")
        flush(api)
    assert len(kept_lists(api, "jazz-fan-0")) == n_kept
    (today,) = figures_by_day(api)
    assert today["lists"] == 20
    assert today["model_version"] is None


def test_a_deleted_users_lists_go_and_a_late_flush_brings_none_back(api):
    planted.load(api)
    api.answer("jazz-fan-0")
    flush(api)
    assert len(kept_lists(api, "jazz-fan-0")) == 1

    for user_id in ("jazz-fan-0", "jazz-fan-1", "stranger"):
        api.answer(user_id)
    api.ok("DELETE", "/users/jazz-fan-0")
    api.rate("jazz-fan-0", "jazz-1", 5)
    flush(api)
    assert kept_lists(api, "jazz-fan-0") == []
    assert len(kept_lists(api, "jazz-fan-1")) == 1
    assert kept_lists(api, "stranger") == []


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_deletion_waits_for_a_flush_that_is_under_way(api):
    def someone_waits_for_a_lock():
        with api.store.connect() as other:
            return other.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()

    api.rate("ann", "so-what")
    deletion = threading.Thread(target=api.ok, args=("DELETE", "/users/ann"))
    with api.store.write() as connection:
        served_lists.add(connection, [served_lists.ServedList("ann", timestamps.now(), 1, [])])
        deletion.start()
        eventually(lambda: someone_waits_for_a_lock() or not deletion.is_alive())
    deletion.join()
    assert kept_lists(api, "ann") == []
