"""The dashboard without a browser: who gets in, and what its forms do."""

import re
from html import escape

import pytest

from api.app import create_app
from service.access import keys
from service.experiments import foreground, requests
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import KEY

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Visitor:
    def __init__(self, app):
        self.client = app.test_client()

    def get(self, url, **query):
        return self.client.get(f"/dashboard{url}", query_string=query or None)

    def post(self, url, form=(), **options):
        token = re.search(r'name="csrf_token" value="(\w+)"', self.get("/sign-in").text)[1]
        return self.client.post(f"/dashboard{url}", data={"csrf_token": token, **dict(form)}, **options)

    @property
    def cookie(self):
        return self.client.get_cookie("cascade_session", path="/dashboard")

    def on_replica(self, store):
        other = Visitor(create_app(store))
        other.client.set_cookie("cascade_session", self.cookie.value, path="/dashboard")
        return other


@pytest.fixture
def admin(api):
    visitor = Visitor(api.app)
    assert visitor.post("/sign-in", {"key": KEY}).status_code == 303
    return visitor


def routes(app, method):
    found = (rule.rule for rule in app.url_map.iter_rules() if method in rule.methods)
    urls = [re.sub("<[^>]+>", "1", rule).removeprefix("/dashboard") for rule in found if rule.startswith("/dashboard")]
    return [url for url in urls if not url.startswith(("/sign-in", "/assets"))]


@on_sqlite
def test_every_route_needs_a_session_and_every_form_its_token(api, admin):
    stranger, pages, forms = Visitor(api.app), routes(api.app, "GET"), routes(api.app, "POST")
    assert min(len(pages), len(forms)) > 8
    replies = [*map(stranger.get, pages), *map(stranger.post, forms)]
    assert {reply.location for reply in replies} == {"/dashboard/sign-in"}
    for url in [*forms, "/sign-in"]:
        assert admin.post(url, {"csrf_token": "é"}).status_code == 403
        assert admin.post(url, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert admin.client.get("/admin/models").status_code == 401


def test_a_session_works_on_any_replica_and_ends_with_its_key(api):
    visitor, created = Visitor(api.app), keys.create(api.store, "admin")
    for key in ("wrong", keys.create(api.store, "write")["key"]):
        assert visitor.post("/sign-in", {"key": key}).status_code == 401
    before = visitor.on_replica(api.store)
    visitor.post("/sign-in", {"key": created["key"]}, headers={"X-Forwarded-Proto": "https"})
    assert (visitor.cookie.http_only, visitor.cookie.secure) == (True, True)
    assert created["key"] not in visitor.cookie.value
    assert (before.get("").status_code, visitor.on_replica(api.store).get("").status_code) == (303, 200)
    keys.revoke(api.store, created["key_id"])
    assert visitor.get("").status_code == 303


@on_sqlite
def test_a_session_ends_with_signing_out_or_with_time(api, admin, monkeypatch):
    copy = admin.on_replica(api.store)
    admin.post("/sign-out")
    assert copy.get("").status_code == 303
    admin.post("/sign-in", {"key": KEY})
    assert admin.get("").status_code == 200
    later = timestamps.now() + timestamps.DAY
    monkeypatch.setattr(timestamps, "now", lambda: later)
    assert admin.get("").status_code == 303


def test_an_empty_store_has_a_word_of_help_on_every_page(admin):
    expected = {
        "": "Start with your ratings",
        "/experiments": "No experiments",
        "/live": "Nothing has",
        "/users": "No users",
    }
    for url, text in expected.items():
        assert text in admin.get(url).text
    for url in ("/experiments/1", "/users/show?id=ann"):
        assert (admin.get(url).status_code, admin.get(url).mimetype) == (404, "text/html")


@on_sqlite
def test_forms_train_roll_back_test_and_schedule(api, admin):
    planted.load(api).train("popular")
    api.train("trending")
    admin.post("/live/tests", {"challenger": 1, "share": "0.3", "days": ""})
    assert "Version 1 against version 2" in admin.get("/live").text
    admin.post("/versions/1/activate")
    assert api.ok("GET", "/admin/models")["items"][1]["active"]
    admin.post("/retrain", {"method": "trending", "trending.half_life": "0.5", "ease.items": "7"})
    assert api.ok("GET", "/admin/jobs/1")["request"]["params"] == {"half_life": 0.5}

    form = {"method": ["popular", "trending"], "trending.half_life": "0.1, 99", "name": "Mine", "every_hours": "24"}
    refused = admin.post("/experiments/new", form)
    assert refused.status_code == 422
    assert "params.half_life: must be" in refused.text
    assert 'value="0.1, 99"' in refused.text
    admin.post("/experiments/new", form | {"trending.half_life": "0.1, 9", "start_at": "2024-05-01T10:30"})
    (schedule,) = api.ok("GET", "/admin/schedules")["items"]
    assert (schedule["next_at"], len(schedule["design"]["variants"])) == ("2024-05-01T10:30:00Z", 3)
    assert "every 24 hours" in admin.get("/experiments").text
    assert "Waiting for a job worker" in admin.post("/experiments/new", {"study": "drift"}, follow_redirects=True).text


@on_sqlite
def test_a_users_page_shows_reasons_and_both_verdicts_and_is_not_a_served_list(trained, admin):
    page = admin.get("/users/show", id="jazz-fan-0").text
    listed = trained.answer("jazz-fan-0", n=60, explain=True)["items"]
    verdicts = [item["explanation"]["level1"] for item in listed]
    assert f"Let through: {verdicts.count('accepted')}" in page
    assert f"Rejected: {verdicts.count('rejected')}" in page
    assert f'<span class="chip">{listed[0]["explanation"]["items"][0].replace("-", " ")}</span>' in page
    trained.app.extensions["cascade"].recorder.flush()
    assert trained.ok("GET", "/admin/monitoring")["items"][0]["lists"] == 1


@on_sqlite
def test_every_page_works_on_likes_alone_and_keeps_users_text_as_text(api, admin):
    text = "</script><b x='1'>"
    rows = [{"user_id": text + row["user_id"], "item_id": text + row["item_id"]} for row in planted.ratings(5)]
    api.ok("POST", "/ratings", rows)
    api.ok("POST", "/items", [{"item_id": row["item_id"], "attributes": {"title": text, text: [text]}} for row in rows])
    api.train()
    foreground.run(
        api.store, requests.plan(text, methods=[{"method": "cascade"}, {"method": "baseline"}], split="last")
    )
    foreground.run(api.store, requests.plan(text, methods=[{"method": "cascade"}, {"method": "baseline"}]))
    pages = ["/users", "/experiments", "/experiments/1", "/experiments/2", "/experiments/2/variants/2"]
    pages += ["/experiments/2/variants/1", "/experiments/2/variants/1/batches/1"]
    for reply in [*map(admin.get, pages), admin.get("/users/show", id=rows[0]["user_id"])]:
        assert reply.status_code == 200
        assert escape("</script><b") in reply.text
        assert "<b x" not in reply.text
