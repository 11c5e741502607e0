"""Files and requests change only the attributes that they give, and keep each attribute's type."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.data import entities
from storage.data import users
from storage.operations import state

items_and_users = pytest.mark.parametrize("kind", ["items", "users"])


@pytest.fixture
def load(cascade):
    """Import text, and return the command's summary."""

    def run(text, *options, kind="items"):
        return json.loads(cascade("import", kind, "-", "--json", *options, stdin=text).stdout)

    return run


def stored(api, kind="items"):
    return {row[f"{kind[:-1]}_id"]: row["attributes"] for row in api.ok("GET", f"/{kind}")["items"]}


def post(api, kind, attributes, query="", entity_id="a"):
    api.ok("POST", f"/{kind}{query}", [{f"{kind[:-1]}_id": entity_id, "attributes": attributes}])
    return stored(api, kind)[entity_id]


@items_and_users
def test_a_file_changes_only_what_it_gives(api, load, kind):
    load("id,name,price,brand\na,A,1,x\nb,B,2,y\n", kind=kind)
    load("id,price\na,5\nb,\n", kind=kind)
    assert stored(api, kind) == {"a": {"name": "A", "price": 5, "brand": "x"}, "b": {"name": "B", "brand": "y"}}

    load('{"id": "a", "brand": null}\n{"id": "b", "price": 3}\n', kind=kind)
    assert stored(api, kind) == {"a": {"name": "A", "price": 5}, "b": {"name": "B", "brand": "y", "price": 3}}

    load('{"id": "a", "attributes": {"year": 1}}\n{"id": "b"}\n', kind=kind)
    assert stored(api, kind) == {"a": {"year": 1}, "b": {"name": "B", "brand": "y", "price": 3}}

    load("id,price\nb,4\n", "--replace", kind=kind)
    assert stored(api, kind) == {"a": {"year": 1}, "b": {"price": 4}}


def test_the_members_of_an_object_change_one_by_one(api, load):
    load('{"id": "a", "size": {"w": 1, "h": 2, "d": 3}}\n{"id": "b", "size": {"w": 1}}\n')
    load('{"id": "a", "size": {"w": 5, "h": null}}\n{"id": "b", "size": null}\n')
    assert stored(api) == {"a": {"size.w": 5, "size.d": 3}, "b": {}}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_rejects_file_removes_nothing_that_its_row_left_out(api, cascade, load, tmp_path, suffix):
    rejects = tmp_path / f"bad.{suffix}"
    load("id,brand\na,x\nb,y\n")
    load('{"id": "a", "brand": "z"}\n{"id": "b", "hidden": "maybe"}\n', "--rejects", rejects)
    cascade("import", "items", rejects, "--ignore", "hidden")
    assert stored(api) == {"a": {"brand": "z"}, "b": {"brand": "y"}}


@items_and_users
def test_a_post_changes_only_what_it_gives(api, kind):
    post(api, kind, {"name": "A", "price": 1, "brand": "x"})
    assert post(api, kind, {"price": 2, "brand": None}) == {"name": "A", "price": 2}
    id_field = f"{kind[:-1]}_id"
    api.ok("POST", f"/{kind}", [{id_field: "a", "attributes": {name: 7}} for name in ("x", "y")])
    assert stored(api, kind)["a"] == {"name": "A", "price": 2, "x": 7, "y": 7}
    assert post(api, kind, {"price": 3}, "?replace=true") == {"price": 3}


@items_and_users
def test_concurrent_updates_of_different_attributes_lose_nothing(api, store, kind):
    def update(number):
        row = {f"{kind[:-1]}_id": "a", "attributes": {f"n{number}": number}}
        entities.upsert(store, entities.KINDS[kind], [row])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(20)))
    assert stored(api, kind)["a"] == {f"n{number}": number for number in range(20)}


def test_the_size_limit_holds_for_the_merged_attributes(api, cascade):
    half = "x" * 40_000
    post(api, "items", {"one": half})
    rows = [{"item_id": "new"}, {"item_id": "a", "attributes": {"two": half}}]
    assert api.call("POST", "/items", rows).fault == (422, "attributes")
    assert "'a' would take" in cascade("import", "items", "-", stdin=f"id,two\nnew,x\na,{half}\n", code=1).stderr
    assert stored(api) == {"a": {"one": half}}


@items_and_users
def test_a_file_is_read_with_the_stored_names_and_types(api, load, kind):
    load("id,zip,in_stock,moods,since,Price ($)\na,00501,true,x|y,2020-01-02,1\n", kind=kind)
    load("id,Zip,In Stock,moods,since,Price (€)\nb,10002,0,x,14.03.24,2\n", kind=kind)
    load('{"id": "c", "zip": 10002, "inStock": "true", "moods": "y", "Price ($)": "12"}\n', kind=kind)
    assert stored(api, kind) == {
        "a": {"zip": "00501", "in_stock": True, "moods": ["x", "y"], "since": "2020-01-02", "Price ($)": 1},
        "b": {"zip": "10002", "in_stock": False, "moods": ["x"], "since": "2024-03-14", "Price (€)": 2},
        "c": {"zip": "10002", "in_stock": True, "moods": ["y"], "Price ($)": 12},
    }


def test_a_cell_that_does_not_fit_keeps_its_own_type_and_spoils_no_other(api, load):
    load("id,zip\na,10002\n")
    summary = load("id,zip\nb,00501\nc,10003\nd,N1 9GU\n")
    assert "line 2 has '00501'" in summary["file"]["warnings"][0]
    assert [attributes["zip"] for attributes in stored(api).values()] == [10002, "00501", 10003, "N1 9GU"]


@items_and_users
def test_a_request_is_read_with_the_stored_types(api, kind):
    post(api, kind, {"stock": 1, "zip": "00501", "tags": ["x"], "new": False, "code": 7}, entity_id="first")
    given = {"stock": "12", "zip": 10002, "tags": "y", "new": "true", "code": "007"}
    expected = {"stock": 12, "zip": "10002", "tags": ["y"], "new": True, "code": "007"}
    assert post(api, kind, given) == expected
    for method in ("PUT", "PATCH"):
        assert api.ok(method, f"/{kind}/a", {"attributes": given})["attributes"] == expected


def test_a_new_attribute_takes_the_type_of_most_of_its_values(api):
    api.ok(
        "POST",
        "/items",
        [{"item_id": name, "attributes": {"n": n}} for name, n in zip("abc", [1, "2", 3], strict=True)],
    )
    assert api.top("ann", filter="n > 1") == ["b", "c"]


def test_a_type_changes_on_purpose(api, load):
    load('id,zip,moods\na,10001,"x, y"\nb,10002,z\n')
    assert load("id,zip,moods\nc,00501,x\n", "--type", "zip=text", "--type", "moods=tags")["converted"] == 2
    assert stored(api)["a"] == {"zip": "10001", "moods": ["x", "y"]}

    load("id,zip\na,1\n", "--replace")  # the others still have it as text
    assert stored(api)["a"] == {"zip": "1"}
    load("id,Zip\na,1\nb,2\nc,3\n", "--replace")
    assert stored(api) == {"a": {"Zip": 1}, "b": {"Zip": 2}, "c": {"Zip": 3}}


@items_and_users
def test_a_type_goes_with_its_last_value(api, kind):
    post(api, kind, {"n": 1})
    assert post(api, kind, {"n": "2"}, "?replace=true") == {"n": "2"}
    api.ok("DELETE", f"/{kind}/a")
    assert post(api, kind, {"n": 3}) == {"n": 3}
    post(api, kind, {"n": None})
    assert post(api, kind, {"n": "4"}) == {"n": "4"}


def test_the_rows_of_one_id_are_combined(api, load):
    text = 'Handle,Title,Tags,Price,hidden\nmug,Mug,"kitchen, green",9,true\nmug,,,12,\nbowl,Bowl,kitchen,14,\n'
    for options in ([], ["--replace"]):
        summary = load(text, "--column", "item_id=Handle", *options)
        assert stored(api)["mug"] == {"Title": "Mug", "Tags": ["kitchen", "green"], "Price": 12}
    assert api.ok("GET", "/items/mug")["hidden"]
    assert "line 2 and again on line 3, with another Price" in summary["file"]["warnings"][0]


def test_a_list_of_ids_hides_the_rest_unless_it_looks_cut_short(api, cascade, load):
    load("id,n\na,1\nb,2\nc,3\nd,4\ne,5\n")
    before = stored(api)
    error = cascade("import", "items", "-", "--hide-missing", stdin="id,n\na,9\nb,9\n", code=1).stderr
    assert "--allow-shrink" in error
    assert len(api.top("ann")) == 5
    assert load("id\na\nb\nc\n", "--hide-missing")["hidden"] == 2
    assert load("id\na\n", "--hide-missing", "--allow-shrink")["hidden"] == 2
    assert stored(api) == before


@pytest.mark.parametrize(
    "text",
    [
        'id,zip,price,tags,since,gone\na,007,1.50,"x, y",14.03.2024,\nb,12,2,x,,\nb,,3,,,\n',
        '{"id": "a", "n": "12", "size": {"w": 1.0}}\n{"id": "b", "n": 12, "x": null}\n',
        '{"id": "a", "attributes": {"n": "12"}}\n{"id": "b", "attributes": {"n": 12}}\n',
    ],
    ids=["csv", "json", "export"],
)
def test_an_unchanged_file_changes_nothing(store, load, text):
    def import_both():
        changed = load(text, "--hide-missing")["changed"] + load(text, kind="users")["changed"]
        with store.connect() as connection:
            return changed, (state.revisions(store, "a"), users.total_changes(connection))

    _, revisions = import_both()
    assert import_both() == (0, revisions)
