import random
from dataclasses import replace
from unittest.mock import ANY

import pytest

from service.training import trainer, versions
from service.training.retrain_policy import retrain_if_due
from tests.support import planted


def listed(api, url, field="item_id"):
    return [row[field] for row in api.ok("GET", url)["items"]]


@pytest.mark.parametrize("method", ["cascade", "popular"])
def test_similar_items_include_one_added_a_moment_ago(api, method):
    planted.load(api).train(method)
    similar = listed(api, "/items/jazz-1/similar")
    assert planted.genres(similar) == {"jazz"}
    assert "jazz-1" not in similar

    api.ok("PUT", "/items/metal-new", {"attributes": {"genres": ["metal"]}})
    assert planted.genres(listed(api, "/items/metal-new/similar")) == {"metal"}
    assert "metal-new" in listed(api, "/items/metal-1/similar?n=30")

    api.ok("DELETE", "/items/jazz-1")
    assert api.call("GET", "/items/jazz-1/similar").status == 404
    assert api.call("GET", "/items/unheard-of/similar").status == 404


def test_trending_prefers_recent_likes(api):
    planted.load(api)
    api.ok("POST", "/ratings", [{"user_id": user, "item_id": "fresh"} for user in range(6)])
    api.train("popular")
    assert listed(api, "/trending")[0] == "fresh"
    assert api.top("stranger")[0] != "fresh"


def test_no_answer_names_a_deleted_user_and_in_time_no_version_holds_them(api, store):
    planted.load(api).train("popular")
    api.train("popular")
    nearest = listed(api, "/users/jazz-fan-0/similar", "user_id")
    assert len(nearest) == 10
    assert planted.genres(nearest) == {"jazz"}
    assert "jazz-fan-0" not in nearest

    api.ok("DELETE", f"/users/{nearest[0]}")
    api.ok("POST", "/admin/models/1/activate")
    api.sync()
    assert listed(api, "/users/jazz-fan-0/similar?n=9", "user_id") == nearest[1:]

    store.settings = replace(store.settings, retrain_pause_seconds=0)
    assert retrain_if_due(store) is None
    store.settings = replace(store.settings, keep_days=1e-12)
    assert retrain_if_due(store) == "the active version holds a deleted user"
    queued = api.ok("GET", "/admin/jobs")["items"][0]
    trainer.train(store, queued["request"])
    assert [(row["version"], row["data"]["users"]) for row in versions.listed(store)] == [(3, 59)]


def test_a_users_export_holds_everything_and_a_deletion_empties_it(api, cascade):
    api.ok("PUT", "/users/ann", {"attributes": {"age": 30}})
    api.rate("ann", "a", 4, timestamp=86400)
    api.ok("POST", "/users/ann/similarities", {"item_id": "b", "other_item_id": "a", "similarity": 0.5})
    export = api.ok("GET", "/users/ann/export")
    assert export["attributes"] == {"age": 30}
    assert export["ratings"][0]["timestamp"] == "1970-01-02T00:00:00Z"
    assert export["similarity_reports"][0]["similarity"] == 0.5
    assert "similarity_reports" in cascade("export-user", "ann").stdout

    api.ok("DELETE", "/users/ann")
    export = api.ok("GET", "/users/ann/export")
    assert [name for name, value in export.items() if value] == ["user_id", "deletions"]


def test_each_users_similar_items_follow_the_attributes_that_they_judge_by(api):
    chance = random.Random(0)
    items = {
        str(n): {"tempo": chance.random(), "mood": chance.choice("abc"), "sound": [chance.random(), 0]}
        for n in range(80)
    }
    api.ok("POST", "/items", [{"item_id": name, "attributes": attributes} for name, attributes in items.items()])
    api.train("popular")
    metrics = {
        "tempo": lambda a, b: 1 - abs(a["tempo"] - b["tempo"]),
        "mood": lambda a, b: float(a["mood"] == b["mood"]),
        "sound": lambda a, b: 1 - abs(a["sound"][0] - b["sound"][0]),
    }
    for name, metric in metrics.items():
        pairs = [chance.sample(sorted(items), 2) for _ in range(20)]
        reports = [{"item_id": a, "other_item_id": b, "similarity": metric(items[a], items[b])} for a, b in pairs]
        api.ok("POST", f"/users/by-{name}/similarities", reports)
        answer = api.ok("GET", f"/items/0/similar?n=5&user_id=by-{name}")
        assert answer["subset"] == [name]
        assert all(metric(items["0"], items[row["item_id"]]) > 0.85 for row in answer["items"])
    assert api.ok("GET", "/items/0/similar?user_id=silent") == api.ok("GET", "/items/0/similar") | {"list_id": ANY}
    assert api.ok("GET", "/admin/similarity-clusters")["items"] == [
        {"subset": [name], "user_ids": [f"by-{name}"]} for name in sorted(metrics)
    ]
