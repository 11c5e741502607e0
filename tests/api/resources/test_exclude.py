import json
import uuid

import pytest

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

UUIDS = [str(uuid.UUID(int=number)) for number in range(7)]
ITEMS = {"p", "q", "r", "q,r", *UUIDS}


@pytest.fixture
def shop(api):
    api.ok("POST", "/ratings", [{"user_id": "bob", "item_id": item} for item in ITEMS])
    return api


def left_out(answer):
    return ITEMS - {item["item_id"] for item in answer["items"]}


def test_commas_separate_ids_in_a_query_unless_the_whole_is_an_id(shop):
    expected_by_query = {
        "exclude=" + ",".join(UUIDS): set(UUIDS),
        "exclude=p,q": {"p", "q"},
        "exclude=p%2Cq,&exclude=r": {"p", "q", "r"},
        "exclude=q,r": {"q,r"},
        "exclude=": set(),
    }
    for query, expected in expected_by_query.items():
        assert left_out(shop.ok("GET", f"/users/ann/recommendations?n=20&{query}")) == expected, query


def test_each_entry_of_a_body_is_one_id(shop):
    answer = shop.ok("POST", "/recommendations", {"user_id": "ann", "n": 20, "exclude": ["p,q", "q,r"]})
    assert left_out(answer) == {"q,r"}


def test_the_limits_hold_for_each_id_between_commas(shop):
    url = "/users/ann/recommendations?exclude="
    assert shop.call("GET", url + "p," * 5000).status == 200
    assert shop.call("GET", url + "p," * 5001).fault == (422, "exclude")
    assert shop.call("GET", url + "p," + "x" * 257).fault == (422, "exclude[1]")


def test_the_command_reads_commas_as_a_query_does(shop, cascade):
    printed = cascade("recommend", "ann", "-n", 20, "--exclude", "p,q", "--exclude", "q,r", "--json")
    assert left_out(json.loads(printed.stdout)) == {"p", "q", "q,r"}
