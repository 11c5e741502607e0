"""The dashboard without a browser: who gets in, and what its forms do."""

import re
from html import escape

import pytest

from api.app import create_app
from service.access import keys
from service.experiments import foreground, requests
from service.monitoring import ab_reports
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import KEY
from tests.support.monitoring import flush

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Visitor:
    """A browser without scripts: it keeps its cookie, and posts forms with their token."""

    def __init__(self, app):
        self.client = app.test_client()

    def get(self, url, **query):
        return self.client.get(f"/dashboard{url}", query_string=query or None)

    def post(self, url, form=(), **options):
        page = self.get("/sign-in").text
        token = re.search(r'name="csrf_token" value="(\w+)"', page)[1]
        return self.client.post(f"/dashboard{url}", data={"csrf_token": token, **dict(form)}, **options)

    @property
    def cookie(self):
        return self.client.get_cookie("cascade_session", path="/dashboard")

    def on_replica(self, store):
        """Return a visitor with the same cookie, on another application that shares the store."""
        other = Visitor(create_app(store))
        other.client.set_cookie("cascade_session", self.cookie.value, path="/dashboard")
        return other


@pytest.fixture
def admin(api):
    visitor = Visitor(api.app)
    assert visitor.post("/sign-in", {"key": KEY}).status_code == 303
    return visitor


def routes(app, method):
    """Return a URL for each dashboard route that takes this method and needs a session."""
    urls = []
    for rule in app.url_map.iter_rules():
        if method in rule.methods and rule.rule.startswith("/dashboard"):
            url = re.sub("<[^>]+>", "1", rule.rule)
            urls.append(url.removeprefix("/dashboard"))
    return [url for url in urls if not url.startswith(("/sign-in", "/assets"))]


@on_sqlite
def test_every_route_needs_a_session_and_every_form_its_token(api, admin):
    pages = routes(api.app, "GET")
    forms = routes(api.app, "POST")
    assert len(pages) > 8
    assert len(forms) > 8
    stranger = Visitor(api.app)
    replies = [*map(stranger.get, pages), *map(stranger.post, forms)]
    assert {reply.location for reply in replies} == {"/dashboard/sign-in"}
    for url in [*forms, "/sign-in"]:
        assert admin.post(url, {"csrf_token": "é"}).status_code == 403
        assert admin.post(url, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert admin.client.get("/admin/models").status_code == 401


def test_a_session_works_on_any_replica_and_ends_with_its_key(api):
    visitor = Visitor(api.app)
    created = keys.create(api.store, "admin")
    write_key = keys.create(api.store, "write")["key"]
    for key in ("wrong", write_key):
        assert visitor.post("/sign-in", {"key": key}).status_code == 401

    before_signing_in = visitor.on_replica(api.store)
    visitor.post("/sign-in", {"key": created["key"]}, headers={"X-Forwarded-Proto": "https"})
    assert visitor.cookie.http_only
    assert visitor.cookie.secure
    assert created["key"] not in visitor.cookie.value
    assert before_signing_in.get("").status_code == 303
    assert visitor.on_replica(api.store).get("").status_code == 200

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
        reply = admin.get(url)
        assert reply.status_code == 404
        assert reply.mimetype == "text/html"


@on_sqlite
def test_forms_start_a_test_roll_back_and_train(api, admin):
    planted.load(api).train("popular")
    api.train("trending")
    admin.post("/live/tests", {"challenger": 1, "share": "0.3", "days": ""})
    assert "Version 1 against version 2" in admin.get("/live").text
    admin.post("/versions/1/activate")
    assert api.ok("GET", "/admin/models")["items"][1]["active"]
    admin.post("/retrain", {"method": "trending", "trending.half_life": "0.5", "ease.items": "7"})
    assert api.ok("GET", "/admin/jobs/1")["request"]["params"] == {"half_life": 0.5}


@on_sqlite
def test_the_experiment_form_refuses_schedules_and_starts(api, admin):
    planted.load(api)
    form = {"method": ["popular", "trending"], "trending.half_life": "0.1, 99", "name": "Mine", "every_hours": "24"}
    form |= {"split": "next-basket", "repeats": "true"}
    refused = admin.post("/experiments/new", form)
    assert refused.status_code == 422
    assert "params.half_life: must be" in refused.text
    assert 'value="0.1, 99"' in refused.text
    admin.post("/experiments/new", form | {"trending.half_life": "0.1, 9", "start_at": "2024-05-01T10:30"})
    (schedule,) = api.ok("GET", "/admin/schedules")["items"]
    assert schedule["next_at"] == "2024-05-01T10:30:00Z"
    assert len(schedule["design"]["variants"]) == 3
    assert schedule["design"]["split"] == "next-basket"
    assert schedule["design"]["repeats"] is True
    assert "every 24 hours" in admin.get("/experiments").text

    started = admin.post("/experiments/new", {"study": "drift"}, follow_redirects=True)
    assert "Waiting for a job worker" in started.text


@on_sqlite
def test_a_users_page_shows_reasons_and_both_verdicts_and_does_not_count_in_live_quality(trained, admin):
    page = admin.get("/users/show", id="jazz-fan-0").text
    listed = trained.answer("jazz-fan-0", n=60, explain=True)["items"]
    verdicts = [item["explanation"]["level1"] for item in listed]
    assert f"Let through: {verdicts.count('accepted')}" in page
    assert f"Rejected: {verdicts.count('rejected')}" in page
    strongest_reason = listed[0]["explanation"]["items"][0]
    title = strongest_reason.replace("-", " ")
    assert f'<span class="chip">{title}</span>' in page

    trained.app.extensions["cascade"].recorder.flush()
    assert trained.ok("GET", "/admin/monitoring")["items"][0]["lists"] == 1


@on_sqlite
def test_every_page_works_on_likes_alone_and_keeps_users_text_as_text(api, admin):
    text = "</script><b x='1'>"
    rows = [{"user_id": text + row["user_id"], "item_id": text + row["item_id"]} for row in planted.ratings(5)]
    api.ok("POST", "/ratings", rows)
    api.ok("POST", "/items", [{"item_id": row["item_id"], "attributes": {"title": text, text: [text]}} for row in rows])
    api.train()
    methods = [{"method": "cascade"}, {"method": "baseline"}]
    foreground.run(api.store, requests.plan(text, methods=methods, split="last"))
    foreground.run(api.store, requests.plan(text, methods=methods))

    pages = ["/users", "/experiments", "/experiments/1", "/experiments/2", "/experiments/2/variants/2"]
    pages += ["/experiments/2/variants/1", "/experiments/2/variants/1/batches/1"]
    replies = [admin.get(page) for page in pages]
    replies.append(admin.get("/users/show", id=rows[0]["user_id"]))
    for reply in replies:
        assert reply.status_code == 200
        assert escape("</script><b") in reply.text
        assert "<b x" not in reply.text


@on_sqlite
def test_the_live_page_shows_what_a_test_of_options_has_earned(api, admin):
    api.ok("PUT", "/admin/placements/home", {})
    api.ok("POST", "/admin/ab-tests", {"placement": "home", "options": {"n": 3}, "metric": "value"})
    assert "Other options for home" in admin.get("/live").text
    list_id = api.ok("GET", "/users/ann/recommendations?placement=home")["list_id"]
    api.rate("ann", "mug", event="purchase", value=18.125, list_id=list_id)
    flush(api)
    ab_reports.update(api.store)
    page = admin.get("/live").text
    assert "18.125" in page
    assert "Adopt" not in page
