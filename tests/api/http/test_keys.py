import re

import sqlalchemy as sa

from service.access import keys
from service.access.roles import ROLES
from tests.support.clients import LocalClient

OPEN = ("/health/", "/docs", "/openapi.json")
READING_POSTS = ("/recommendations", "/predictions", "/groups/recommendations")


def expected_role(method, url):
    if url.startswith(OPEN):
        return None
    if url.startswith("/admin"):
        return "admin"
    return "read" if method == "GET" or url in READING_POSTS else "write"


def test_every_route_needs_its_role(api):
    held = {role: keys.create(api.store, role)["key"] for role in ROLES}
    routes = [
        (method, re.sub("<[^>]+>", "1", rule.rule))
        for rule in api.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.rule.startswith("/dashboard")  # it takes a session, and its own tests walk its routes
    ]
    assert len(routes) > 25
    for method, url in routes:
        needed = expected_role(method, url)
        for key in (None, "wrong"):
            assert (api.call(method, url, key=key).status == 401) == bool(needed), (method, url)
        for role, key in held.items():
            refused = bool(needed) and ROLES.index(role) < ROLES.index(needed)
            status = api.call(method, url, key=key).status
            assert status != 401
            assert (status == 403) == refused, (method, url, role)


def test_a_revoked_key_stops_working_on_every_worker_at_once(api):
    workers, created = (api, LocalClient(api.store)), keys.create(api.store, "read")
    assert [worker.call("GET", "/items", key=created["key"]).status for worker in workers] == [200, 200]
    keys.revoke(api.store, created["key_id"])
    assert [worker.call("GET", "/items", key=created["key"]).status for worker in workers] == [401, 401]


def test_keys_are_stored_hashed(store):
    key = keys.create(store, "admin", "deploy")["key"]
    with store.connect() as connection:
        stored = str(connection.execute(sa.text("SELECT * FROM cascade_keys")).all())
    assert "deploy" in stored
    assert key[-16:] not in stored
