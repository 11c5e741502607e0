import pytest

ATTRIBUTES = {"year": 1959, "tempo": 0.25, "live": True, "title": "So <b>What", "genres": ["jazz"], "sound": [0.5, 1]}
items_and_users = pytest.mark.parametrize("kind", ["item", "user"])


@items_and_users
def test_put_replaces_and_patch_merges(api, kind):
    url = f"/{kind}s/a"
    assert api.ok("PUT", url, {"attributes": ATTRIBUTES})["attributes"] == ATTRIBUTES
    api.ok("PUT", url, {"attributes": {"year": 1959, "title": "x"}})
    api.ok("PATCH", url, {"attributes": {"year": None, "key": "D"}})
    assert api.ok("GET", url)["attributes"] == {"title": "x", "key": "D"}


@items_and_users
def test_what_was_deleted_is_not_found(api, kind):
    url = f"/{kind}s/a"
    api.ok("PUT", url, {"attributes": ATTRIBUTES})
    api.ok("DELETE", url)
    for method in ("GET", "PATCH", "DELETE"):
        assert api.call(method, url, {}).fault == (404, f"{kind}_id")


@items_and_users
def test_a_batch_is_upserted_and_paged(api, kind):
    url = f"/{kind}s"
    id_field = f"{kind}_id"
    names = ["c", "b", "B", "a", "c"]
    rows = [{id_field: name, "attributes": {"position": position}} for position, name in enumerate(names)]
    assert api.ok("POST", url, rows) == {"received": 5, "changed": 4}

    stored = api.ok("GET", url)["items"]
    assert api.ok("POST", url, stored)["changed"] == 0

    page = api.ok("GET", f"{url}?n=3&offset=1")  # "B" sorts first
    assert [row[id_field] for row in page["items"]] == ["a", "b", "c"]
    assert [row["attributes"]["position"] for row in page["items"]] == [3, 1, 4]
    assert page["total"] == 4


def test_a_batch_leaves_alone_what_it_does_not_mention(api):
    api.ok("PUT", "/items/a", {"attributes": {"year": 1}, "hidden": True})
    api.ok("POST", "/items", [{"item_id": "a", "attributes": {"year": 2}}])
    assert api.ok("GET", "/items/a")["hidden"]
    api.ok("POST", "/items", {"items": [{"item_id": "a", "hidden": False}]})
    assert api.ok("GET", "/items/a") == {"item_id": "a", "attributes": {"year": 2}, "hidden": False}


@pytest.mark.parametrize(
    ("attributes", "field"),
    [
        pytest.param({"a": {"b": 1}}, "attributes.a", id="nested"),
        pytest.param({"a": [1, "b"]}, "attributes.a", id="mixed list"),
        pytest.param({"a": "x" * 70_000}, "attributes", id="too large"),
        pytest.param([], "attributes", id="not an object"),
    ],
)
def test_bad_attributes_are_named_and_nothing_is_stored(api, attributes, field):
    rows = [{"item_id": "good"}, {"item_id": "a", "attributes": attributes}]
    assert api.call("POST", "/items", rows).fault == (422, f"[1].{field}")
    assert api.ok("GET", "/items")["total"] == 0


def test_only_an_upsert_revives_a_deleted_item(api):
    api.rate("ann", "a")
    api.ok("DELETE", "/items/a")
    api.rate("bob", "a")
    assert api.top("cy") == []
    api.ok("PUT", "/items/a", {})
    assert api.top("cy") == ["a"]


def test_a_bad_id_in_a_path_is_refused(api):
    for name in ("%00", "%FF", "x" * 257):
        assert api.call("GET", f"/items/{name}").fault == (422, "path")
