"""When the worker retrains by itself, and which versions are kept."""

import random
from dataclasses import replace

from service.jobs import job_requests
from service.training import trainer, versions
from service.training.retrain_policy import retrain_if_due
from storage.operations import jobs as queue
from storage.values import timestamps
from tests.support import planted


def configure(store, **settings):
    store.settings = replace(store.settings, **settings)


def run_queued(store):
    with store.write() as connection:
        claim = queue.claim(connection, "train", silent_since=0)
        queue.update(connection, claim, status="succeeded", finished_at=1)
    return trainer.train(store, claim.request)


def test_data_without_a_model_is_trained_on_once(api, store):
    assert retrain_if_due(store) is None
    api.rate("ann", "a")
    assert retrain_if_due(store) == "there is data but no model"
    assert retrain_if_due(store) is None
    assert run_queued(store)["active"]
    assert retrain_if_due(store) is None


def test_enough_changes_retrain_after_a_pause(api, store):
    planted.load(api).train("popular")
    api.ok("POST", "/ratings", [{"user_id": user, "item_id": "jazz-1"} for user in range(50)])
    assert retrain_if_due(store) is None
    configure(store, retrain_pause_seconds=0, retrain_share=0.1)
    assert retrain_if_due(store) is None
    configure(store, retrain_share=0.05, auto_retrain=False)
    assert retrain_if_due(store) is None
    configure(store, auto_retrain=True)
    assert retrain_if_due(store) == "50 changes since the last training"
    assert run_queued(store)["method"] == "popular"


def test_an_aged_model_is_retrained_if_anything_changed(api, store):
    planted.load(api).train("popular")
    configure(store, retrain_hours=1e-9)
    assert retrain_if_due(store) is None
    api.ok("PATCH", "/items/jazz-1", {"attributes": {"year": 1}})
    assert retrain_if_due(store) == "the model has aged"


def test_a_rollback_holds_until_someone_trains(api, store):
    api.train("popular")
    api.train("popular")
    api.ok("POST", "/admin/models/1/activate")
    planted.load(api)
    assert retrain_if_due(store) is None
    api.train()
    api.ok("PATCH", "/admin/scale", {"like": 3})
    assert retrain_if_due(store) == "the scale has changed"


def test_a_rollback_during_an_automatic_retrain_wins(api, store):
    api.train("popular")
    api.train("popular")
    planted.load(api)
    assert retrain_if_due(store)
    api.ok("POST", "/admin/models/1/activate")
    version = run_queued(store)
    assert (version["active"], version["note"]) == (False, "version 1 was activated while this one trained")


def test_a_retrain_that_validates_far_worse_is_kept_but_not_activated(trained, store):
    chance = random.Random(0)
    noise = [
        {
            "user_id": f"bot-{bot}",
            "item_id": chance.choice(planted.ITEMS)["item_id"],
            "rating": 5,
            "timestamp": 1_700_000_000 + chance.randrange(10**6),
        }
        for bot in range(400)
        for _ in range(12)
    ]
    trained.ok("POST", "/ratings", noise)
    assert retrain_if_due(store)
    version = run_queued(store)
    assert not version["active"]
    assert "validates far below version 1" in version["note"]
    assert retrain_if_due(store) is None
    assert job_requests.page(store, 10, 0)["total"] == 1


def test_unused_versions_expire_by_count_and_by_age(api, store):
    configure(store, keep_versions=2)
    for _ in range(5):
        api.train("popular")
    assert [row["version"] for row in versions.listed(store)] == [5, 4, 3]
    api.ok("POST", "/admin/models/3/activate")
    configure(store, keep_days=1e-12)
    versions.expire(store)
    assert [row["version"] for row in versions.listed(store)] == [3]


def test_a_second_deletion_does_not_keep_a_user_longer_in_a_held_version(api, store, monkeypatch):
    def go_to(day):
        monkeypatch.setattr(timestamps, "now", lambda: start + int(day * timestamps.DAY))

    planted.load(api).train("popular")
    api.train("popular")
    api.ok("POST", "/admin/models/1/activate")
    api.ok("DELETE", "/users/jazz-fan-0")
    start = timestamps.now()
    go_to(29)
    api.rate("jazz-fan-0", "jazz-1", 5)
    api.ok("DELETE", "/users/jazz-fan-0")
    assert retrain_if_due(store) is None
    go_to(30.5)
    assert retrain_if_due(store) == "the active version holds a deleted user"
    run_queued(store)
    assert [row["version"] for row in versions.listed(store)] == [3]
    go_to(90)
    assert retrain_if_due(store) is None
