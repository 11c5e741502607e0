"""When the worker retrains by itself, and which versions are kept."""

import random
from dataclasses import replace

import pytest

from service.jobs import job_process, job_requests
from service.training import snapshot, versions
from service.training.retrain_policy import retrain_if_due
from storage.operations import jobs as queue
from storage.values import timestamps
from tests.support import planted


def configure(store, **settings):
    store.settings = replace(store.settings, **settings)


def run_queued(store):
    with store.write() as connection:
        claim = queue.claim(connection, "train", silent_since=0)
    job_process.carry_out(store, claim)
    job = job_requests.get(store, claim.job_id)
    assert job["status"] == "succeeded", job["error"]
    return versions.get(store, job["result"]["version"])


def while_training(monkeypatch, action):
    """Do this once a training has read its data."""
    take = snapshot.take

    def take_and_act(*arguments):
        taken = take(*arguments)
        action()
        return taken

    monkeypatch.setattr(snapshot, "take", take_and_act)


def shows_a_refusal(api):
    (line,) = [line for line in api.ok("GET", "/metrics").splitlines() if line.startswith("cascade_model_refused ")]
    return line.endswith(" 1.0")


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


@pytest.mark.parametrize("chosen", [1, 2], ids=["a rollback", "the active version"])
def test_an_activation_overrules_a_running_training_and_the_command_says_so(api, cascade, monkeypatch, chosen):
    api.train("popular")
    api.train("popular")
    while_training(monkeypatch, lambda: api.ok("POST", f"/admin/models/{chosen}/activate"))
    assert f"Version 3 (popular) is kept, but is not active: version {chosen} was activated" in cascade("train").stdout
    active = versions.get(api.store, chosen)
    assert (active["active"], active["held"]) == (True, chosen == 1)


def test_an_activation_overrules_the_jobs_queued_before_it_and_no_later_one(api, store):
    api.train("popular")
    planted.load(api)
    assert retrain_if_due(store)
    api.ok("POST", "/admin/retrain")
    api.ok("POST", "/admin/models/1/activate")
    api.ok("POST", "/admin/retrain")
    assert [run_queued(store)["active"] for _ in range(3)] == [False, False, True]


def clubs(name, n_users, n_clubs, size, chance):
    """Return undated likes of users who each keep to the items of one club, and like half of those."""
    return [
        {"user_id": f"{name}-{user}", "item_id": f"{name}-{user % n_clubs}-{item}"}
        for user in range(n_users)
        for item in chance.sample(range(size), size // 2)
    ]


def test_a_better_retrain_is_activated_though_its_own_test_is_harder(api, store, cascade):
    chance = random.Random(0)
    bulk = "".join(f"{row['user_id']},{row['item_id']}\n" for row in clubs("old", 200, 20, 12, chance))
    cascade("import", "ratings", "-", stdin="user_id,item_id\n" + bulk)
    before = api.train("item-knn")["report"]["validation"]
    # Everyone then turns to a new range of items, where no method does much better than popularity.
    hits = [f"hit-{number}" for number in range(200)]
    appeal = [1 / (place + 10) for place in range(200)]
    live = [
        {"user_id": f"old-{user}", "item_id": item_id, "timestamp": 1_700_000_000 + chance.randrange(10**6)}
        for user in range(200)
        for item_id in sorted(set(chance.choices(hits, appeal, k=20)))
    ]
    api.ok("POST", "/ratings", live)
    assert retrain_if_due(store)
    version = run_queued(store)
    after = version["report"]["validation"]
    assert after["ndcg"] < 0.5 * before["ndcg"]
    assert after["ndcg"] < after["popular_ndcg"]
    assert version["active"]
    assert not shows_a_refusal(api)


def post_noise(api, start=1_700_000_000):
    chance = random.Random(0)
    noise = [
        {
            "user_id": f"bot-{bot}",
            "item_id": chance.choice(planted.ITEMS)["item_id"],
            "rating": 5,
            "timestamp": start + chance.randrange(10**6),
        }
        for bot in range(400)
        for _ in range(12)
    ]
    api.ok("POST", "/ratings", noise)


def test_a_retrain_that_validates_far_worse_is_kept_but_not_activated(trained, store):
    post_noise(trained)
    assert retrain_if_due(store)
    version = run_queued(store)
    assert not version["active"]
    assert "validates far below version 1" in version["note"]
    assert retrain_if_due(store) is None
    assert job_requests.page(store, 10, 0)["total"] == 1
    assert shows_a_refusal(trained)
    trained.ok("POST", "/admin/models/2/activate")
    assert not shows_a_refusal(trained)


@pytest.mark.parametrize("end", ["a month passes", "the scale changes"])
def test_a_refusal_ends_without_new_rows(api, store, monkeypatch, end):
    configure(store, keep_days=3650)
    planted.load(api).train("item-knn")
    post_noise(api, start=1_710_000_000)
    assert retrain_if_due(store)
    assert not run_queued(store)["active"]
    if end == "a month passes":
        later = timestamps.now() + 31 * timestamps.DAY
        monkeypatch.setattr(timestamps, "now", lambda: later)
    else:
        api.ok("PATCH", "/admin/scale", {"like": 3})
    assert retrain_if_due(store)
    assert run_queued(store)["active"]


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
