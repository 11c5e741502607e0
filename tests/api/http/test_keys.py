import re

import sqlalchemy as sa

from service.access import keys
from service.access.roles import ROLES
from tests.support.clients import LocalClient

OPEN = ("/health/", "/docs", "/openapi.json")
READING_POSTS = ("/recommendations", "/predictions", "/groups/recommendations")


def expected_role(method, url):
    if url == "/" or url.startswith(OPEN):
        return None
    if url.startswith("/admin"):
        return "admin"
    return "read" if method == "GET" or url in READING_POSTS else "write"


def api_routes(app):
    """Return each route's method and a URL for it. The dashboard takes a session, and its own tests walk its routes."""
    routes = []
    for rule in app.url_map.iter_rules():
        if rule.rule.startswith("/dashboard"):
            continue
        url = re.sub("<[^>]+>", "1", rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            routes.append((method, url))
    return routes


def test_every_route_needs_its_role(api):
    key_by_role = {role: keys.create(api.store, role)["key"] for role in ROLES}
    routes = api_routes(api.app)
    assert len(routes) > 25
    for method, url in routes:
        needed = expected_role(method, url)
        for key in (None, "wrong"):
            status = api.call(method, url, key=key).status
            assert (status == 401) == (needed is not None), (method, url)
        for role, key in key_by_role.items():
            too_low = needed is not None and ROLES.index(role) < ROLES.index(needed)
            status = api.call(method, url, key=key).status
            assert status != 401
            assert (status == 403) == too_low, (method, url, role)


def test_a_revoked_key_stops_working_on_every_worker_at_once(api):
    workers = [api, LocalClient(api.store)]
    created = keys.create(api.store, "read")

    def statuses():
        return [worker.call("GET", "/items", key=created["key"]).status for worker in workers]

    assert statuses() == [200, 200]
    keys.revoke(api.store, created["key_id"])
    assert statuses() == [401, 401]


def test_keys_are_stored_hashed(store):
    key = keys.create(store, "admin", "deploy")["key"]
    with store.connect() as connection:
        stored = str(connection.execute(sa.text("SELECT * FROM cascade_keys")).all())
    assert "deploy" in stored
    assert key[-16:] not in stored
