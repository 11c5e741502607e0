import re
from unittest.mock import ANY

import pytest

from api.app import specification
from tests.support import planted
from tests.support.clients import KEY

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_is_read_whatever_its_content_type(api, content_type):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": content_type}
    api.send("PUT", "/items/a", b'{"attributes": {"year": 1970}}', headers)
    assert api.ok("GET", "/items/a")["attributes"] == {"year": 1970}


def test_each_fault_of_a_request_is_named_in_the_one_error_shape(api):
    def error(method, url, body=None):
        return api.call(method, url, body).body["error"]

    assert error("GET", "/trending?n=1&n=2") == {"status": 422, "field": "n", "message": "is given more than once"}
    assert error("GET", "/trending?size=1") == {"status": 422, "field": "size", "message": "Unknown field."}
    assert error("PUT", "/items/a", []) == {"status": 422, "field": "body", "message": "Invalid input type."}
    assert api.call("PUT", "/items/a", b"{").fault == (400, "body")
    assert api.call("PUT", "/items/a", dict.fromkeys(range(100))).fault == (422, "body")
    assert api.call("GET", "/items/%FF").fault == (422, "path")
    assert api.call("GET", "/items/" + "x" * 1000).fault == (422, "path")


def test_a_query_means_the_same_whether_it_is_cached_or_not(api):
    planted.load(api).train("popular")
    reports = [{"item_id": "jazz-0", "other_item_id": f"jazz-{n}", "similarity": 1 / n} for n in range(1, 9)]
    api.ok("POST", "/users/ann/similarities", reports)
    url = "/items/jazz-0/similar?n=3&exclude=jazz-1&exclude=jazz-2&user_id=ann"
    too_long_to_cache = api.ok("GET", url + "&" * 2000)
    assert too_long_to_cache["subset"]
    for _ in range(2):
        assert api.ok("GET", url) | {"list_id": ANY} == too_long_to_cache


def test_every_route_refuses_an_unknown_option(api):
    routes = [
        (method.upper(), re.sub(r"{\w+}", "1", template))
        for template, operations in specification()["paths"].items()
        for method in operations
        if method != "parameters"
    ]
    assert len(routes) > 50
    for method, url in routes:
        # A route may check its body first, which is an object for some and an array for others.
        faults = [api.call(method, url + "?dry_run=true", body).fault for body in ({}, [])]
        assert (422, "dry_run") in faults, (method, url)
        assert {status for status, _field in faults} == {422}, (method, url)


def test_a_deletion_with_an_unknown_option_deletes_nothing(api):
    api.rate("ann", "a", 5)
    for url in ("/users/ann/ratings/a", "/users/ann", "/items/a"):
        assert api.call("DELETE", url + "?dry_run").fault == (422, "dry_run")
    many_options = "&".join(f"option{number}" for number in range(100))
    assert api.call("DELETE", f"/users/ann?{many_options}").fault == (422, "query")
    assert api.history("ann") == {"a": 5}
