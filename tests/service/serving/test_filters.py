import sqlite3

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ITEMS = {
    "a": {"genres": ["jazz", "blues"], "year": 1959, "live": True, "sizes": [38, 39], "the title": "it's"},
    "b": {"genres": ["rock"], "year": 1991, "live": False, "released": "1991-09-24", "notes": "x" * 200 + "b"},
    "c": {"genres": [], "released": "2001-01-01", "notes": "x" * 200 + "c"},
    "d": {},
}


def matching(api, condition):
    return sorted(api.top("ann", filter=condition, n=100))


@pytest.mark.parametrize("train", [False, True])
def test_conditions_mean_what_they_say(api, train):
    api.ok("POST", "/items", [{"item_id": name, "attributes": attributes} for name, attributes in ITEMS.items()])
    if train:
        api.train("popular")
    deeply_nested = "not(" * 390 + "year=1991" + ")" * 390
    matches = {  # each letter is an item
        "genres = 'blues'": "a",
        "genres != 'blues'": "bc",
        "genres in ('jazz', 'rock') and year >= 1990": "b",
        "genres NOT IN ('jazz', 'rock')": "c",
        "NOT year > 1960": "a",
        "year IS NULL OR live = TRUE": "acd",
        "live = false AND year = 1959 OR sizes = 39": "a",
        "\"the title\" = 'it''s'": "a",
        "released < '2000'": "b",
        f"notes = '{'x' * 200}c'": "c",
        deeply_nested: "b",
    }
    for condition, expected in matches.items():
        assert matching(api, condition) == list(expected), condition


def test_an_edit_holds_from_the_next_request_and_a_rare_filter_fills_the_list(trained):
    fillers = [{"item_id": f"filler-{number}", "attributes": {"year": 1}} for number in range(900)]
    trained.ok("POST", "/items", fillers)
    trained.train()
    assert sorted(trained.top("jazz-fan-0", filter="year = 1970", include_seen=True)) == ["jazz-0", "metal-0"]
    trained.ok("PATCH", "/items/jazz-0", {"attributes": {"year": 1971}})
    trained.ok("PATCH", "/items/filler-899", {"attributes": {"year": 1970, "rare": True}})
    assert sorted(trained.top("jazz-fan-0", filter="year = 1970", include_seen=True)) == ["filler-899", "metal-0"]
    assert trained.top("jazz-fan-0", filter="rare = TRUE") == ["filler-899"]


@pytest.mark.parametrize("edited", [False, True])
def test_large_whole_numbers_are_compared_to_the_last_digit_as_in_sql(api, edited):
    seller = 123456789012345678
    numbers = [seller - 1, seller, seller + 1, -seller, -seller - 1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1, 0.5, 1e23]
    sql = sqlite3.connect(":memory:")
    sql.execute("CREATE TABLE items (id, seller)")
    sql.executemany("INSERT INTO items VALUES (?, ?)", [(str(number), number) for number in numbers])
    items = [{"item_id": str(number), "attributes": {"seller": number}} for number in numbers]
    items.append({"item_id": "shared", "attributes": {"sellers": [1, seller]}})
    placeholders = [{"item_id": item["item_id"], "attributes": {"year": 1}} for item in items]
    api.ok("POST", "/items", placeholders if edited else items)
    api.train("popular")
    if edited:
        api.ok("POST", "/items", items)

    conditions = [f"seller IN ({seller}, {2**53 + 1})", f"seller NOT IN ({seller}, 0.5)"]
    for operator in ("=", "!=", "<", "<=", ">", ">="):
        conditions += [f"seller {operator} {literal}" for literal in [*numbers, 2**63, 10**23, "9" * 400]]
    for condition in conditions:
        expected = sorted(item_id for (item_id,) in sql.execute(f"SELECT id FROM items WHERE {condition}"))
        assert matching(api, condition) == expected, condition
    assert matching(api, f"sellers = {seller}") == ["shared"]
    assert matching(api, f"sellers = {seller + 1}") == []


def test_a_bad_filter_is_refused_with_its_place(api):
    api.ok("PUT", "/items/a", {"attributes": ITEMS["a"]})
    causes = {
        "year >": "character 7: expected",
        "year > 1 AND yaer < 2": "character 14: no item has the attribute 'yaer'",
        "year = '1959'": "character 1: 'year' holds number values",
        "genres = jazz": "character 10: expected",
        "genres = 'jazz": "character 10: this quote is never closed",
        "year = 1; SELECT 1": "character 9: unexpected ';'",
        "lower(genres) = 'a'": "character 6",
        "year LIKE 1": "character 6",
        "é" * 2001: "2000",
    }
    for condition, cause in causes.items():
        reply = api.call("POST", "/recommendations", {"user_id": "ann", "filter": condition})
        assert reply.fault == (422, "filter")
        assert cause in reply.body["error"]["message"]


def comparisons(name, literals):
    """A strategy for every kind of test of one attribute."""
    values = st.sampled_from(literals)
    operators = st.sampled_from(["=", "!=", "<>", "<", "<=", ">", ">="])
    negations = st.sampled_from(["", "NOT"])
    value_lists = st.lists(values, min_size=1).map(",".join)
    return st.one_of(
        st.builds(lambda operator, value: f"{name} {operator} {value}", operators, values),
        st.builds(lambda negation, listed: f"{name} {negation} IN ({listed})", negations, value_lists),
        st.sampled_from([f"{name} IS NULL", f"{name} is not null"]),
    )


def combinations(conditions):
    """A strategy for the conditions that are made of smaller ones."""
    return st.one_of(
        conditions.map("NOT {}".format),
        conditions.map("({})".format),
        st.builds("{} {} {}".format, conditions, st.sampled_from(["AND", "or"]), conditions),
    )


OF_NUMBERS = comparisons("n", ["-1", "0", "0.5", "2", "1e1"])
OF_TEXTS = comparisons('"t"', ["''", "'a'", "'B'", "'é'"])
CONDITIONS = st.recursive(OF_NUMBERS | OF_TEXTS, combinations, max_leaves=8)


def test_filters_agree_with_sql(api):
    rows = [(f"{n}:{t}", n, t) for n in (None, -1, 0.5, 2) for t in (None, "", "a", "ab", "é")]
    sql = sqlite3.connect(":memory:")
    sql.execute("CREATE TABLE items (id, n, t)")
    sql.executemany("INSERT INTO items VALUES (?, ?, ?)", rows)

    # Half of the items are as training saw them. Of the others, half are edited after it, and half are new.
    items = [{"item_id": item_id, "attributes": {"n": n, "t": t}} for item_id, n, t in rows]
    unchanged = items[::2]
    later = items[1::2]
    before_editing = [{"item_id": item["item_id"], "attributes": {"n": 9}} for item in later[::2]]
    api.ok("POST", "/items", unchanged + before_editing)
    api.train("popular")
    api.ok("POST", "/items", later)

    @settings(derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
    @given(CONDITIONS, st.text(max_size=3), st.integers(0, 40))
    def agree(condition, noise, position):
        expected = sorted(item_id for (item_id,) in sql.execute(f"SELECT id FROM items WHERE {condition}"))
        assert matching(api, condition) == expected
        mangled = condition[:position] + noise + condition[position:]
        assert api.call("POST", "/recommendations", {"user_id": "ann", "filter": mangled}).status in (200, 422)

    agree()
