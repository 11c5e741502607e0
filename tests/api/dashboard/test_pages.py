"""The dashboard without a browser: who gets in, and what its forms do."""

import re
from html import escape

from service.access import keys
from service.experiments import foreground, requests
from service.monitoring import ab_reports
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import KEY
from tests.support.dashboard import Visitor, marked, on_sqlite, words
from tests.support.experiments import run_queued
from tests.support.monitoring import flush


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
    assert {reply.location.partition("?")[0] for reply in replies} == {"/dashboard/sign-in"}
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
        "/users/show?id=ann": "No user has this id",
        "/items": "No items",
        "/try": "The list is empty",
        "/placements": "No placements",
    }
    for url, text in expected.items():
        assert text in admin.get(url).text
    for url in ("/experiments/1", "/items/show?id=mug"):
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
def test_signing_in_again_ends_the_earlier_session(api, admin):
    first = admin.on_replica(api.store)
    admin.post("/sign-in", {"key": KEY})
    assert first.get("").status_code == 303
    assert admin.get("").status_code == 200


@on_sqlite
def test_signing_in_leads_to_the_link_that_was_asked_for_and_never_off_the_dashboard(api):
    visitor = Visitor(api.app)
    link = "/dashboard/users/show?id=a%26b+%C3%A9"
    sign_in = visitor.client.get(link).location.removeprefix("/dashboard")
    assert visitor.post(sign_in, {"key": KEY}).location == link
    for other in ("//example.invalid/dashboard/", "/docs", "/dashboard/\n"):
        assert visitor.post("/sign-in", {"key": KEY}, query_string={"next": other}).location.rstrip("/") == "/dashboard"


@on_sqlite
def test_the_root_leads_to_the_dashboard_and_a_wrong_address_gets_a_page(api, admin):
    assert 'href="/docs"' in admin.client.get("/", follow_redirects=True).text
    as_browser = {"Accept": "text/html,*/*;q=0.8"}
    for reply in (admin.get("/nothing"), admin.get("/retrain"), admin.client.get("/nothing", headers=as_browser)):
        assert reply.status_code == 404
        assert "no page at this address" in words(reply)
    assert api.call("GET", "/nothing").fault == (404, None)


@on_sqlite
def test_a_page_past_the_end_leads_to_the_last_one(api, admin):
    api.ok("POST", "/users", [{"user_id": f"user-{number}"} for number in range(70)])
    reply = admin.client.get("/dashboard/users?offset=500", follow_redirects=True)
    assert "61 to 70 of 70" in words(reply)


@on_sqlite
def test_a_notice_tells_what_happened_and_shows_once(api, admin):
    planted.load(api)
    assert "queued as job 1" in admin.submit("/retrain", {"method": "popular"})
    assert "queued as job" not in admin.read("")
    run_queued(api, kind="train")
    assert "Job 1 had already succeeded" in admin.submit("/jobs/1/cancel")
    admin.submit("/retrain")
    assert "Job 2 is cancelled" in admin.submit("/jobs/2/cancel")


def test_whatever_ends_a_test_says_so_and_a_hold_can_be_released(api, admin):
    planted.load(api).train("popular")
    api.train("trending")
    admin.submit("/live/tests", {"challenger": 1})
    assert "No test is running" in admin.submit("/live/tests/1/stop")
    admin.submit("/live/tests", {"challenger": 1})
    assert "A/B test 2 is still running" in admin.submit("/live/tests/1/stop")

    assert admin.get("").text.count("That ends A/B test 2.") == 2  # in the questions of Roll back and of Retrain
    assert "ends A/B test 2" in admin.submit("/retrain")
    page = admin.submit("/versions/1/activate")
    assert "That ended A/B test 2" in page
    assert "Version 1 is held" in page
    assert "The hold is released" in admin.submit("/versions/release")
    assert api.ok("GET", "/admin/models")["items"][1]["held"] is False
    assert api.ok("POST", "/admin/models/release") == {"released": False}


@on_sqlite
def test_a_refused_parameter_comes_back_marked_and_in_sight(admin):
    reply = admin.post("/retrain", {"method": "trending", "trending.half_life": "long"})
    assert reply.status_code == 422
    assert marked(reply) == ["trending.half_life"]
    assert re.search(r'<fieldset name="trending" *>', reply.text)
    assert 'value="long"' in reply.text


@on_sqlite
def test_a_users_page_shows_reasons_and_both_verdicts_and_does_not_count_in_live_quality(trained, admin):
    page = admin.get("/users/show", id="jazz-fan-0").text
    listed = trained.answer("jazz-fan-0", n=60, explain=True)["items"]
    verdicts = [item["explanation"]["level1"] for item in listed]
    assert f"Let through: {verdicts.count('accepted')}" in page
    assert f"Rejected: {verdicts.count('rejected')}" in page
    strongest_reason = listed[0]["explanation"]["items"][0]
    title = strongest_reason.replace("-", " ")
    assert re.search(f'class="chip"[^>]*>{title}<', page)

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
    sweep = [{"method": "cascade", "params": {"nu": [0.2, 0.8]}}]
    foreground.run(api.store, requests.plan(text, methods=sweep, split="last"))
    assert "nu hardly moves what it rejects" in admin.read("/experiments/1")
    foreground.run(api.store, requests.plan(text, methods=methods))

    pages = [
        "/users",
        "/items",
        "/try",
        "/experiments",
        "/experiments/1",
        "/experiments/2",
        "/experiments/2/variants/2",
    ]
    pages += ["/experiments/2/variants/1", "/experiments/2/variants/1/batches/1"]
    replies = [admin.get(page) for page in pages]
    replies.append(admin.get("/users/show", id=rows[0]["user_id"]))
    replies.append(admin.get("/items/show", id=rows[0]["item_id"]))
    replies.append(admin.get("/try", user_id=rows[0]["user_id"], item=rows[0]["item_id"], find=text))
    for reply in replies:
        assert reply.status_code == 200
        assert escape("</script><b") in reply.text
        assert "<b x" not in reply.text


@on_sqlite
def test_the_live_page_shows_what_a_test_of_options_has_earned(api, admin):
    api.ok("PUT", "/admin/placements/home", {})
    api.ok("POST", "/admin/ab-tests", {"placement": "home", "options": {"n": 3}, "metric": "value"})
    assert "Other options for home" in admin.read("/live")
    list_id = api.ok("GET", "/users/ann/recommendations?placement=home")["list_id"]
    api.rate("ann", "mug", event="purchase", value=18.125, list_id=list_id)
    flush(api)
    ab_reports.update(api.store)
    assert "18.125" in admin.read("/live")
    assert "That ended A/B test 1" in admin.submit("/placements/home/tests/1/adopt")
    assert api.ok("GET", "/admin/placements/home") == {"name": "home", "n": 3}


@on_sqlite
def test_the_table_of_a_test_shows_what_each_verdict_rests_on_and_whether_it_is_final(clock, api, admin):
    planted.load(api).train("popular")
    api.train("trending")
    api.ok("POST", "/admin/ab-tests", {"challenger": 1, "days": 1})
    api.sync()
    versions = [api.answer(f"jazz-fan-{fan}")["model_version"] for fan in range(20)]
    flush(api)
    ab_reports.update(api.store)
    page = admin.read("/live")
    assert f"{versions.count(2)} and {versions.count(1)} sampled users too few users" in page
    assert "hit rate: too few users open" in page
    clock.advance(days=3)
    ab_reports.update(api.store)
    admin.post("/sign-in", {"key": KEY})
    assert "hit rate: too few users final" in admin.read("/live")


@on_sqlite
def test_the_first_steps_are_ticked_off_and_go_away_with_the_first_list(api, admin):
    assert admin.read("").count("Done:") == 0
    planted.load(api)
    assert "Train now" in admin.read("")
    api.train("popular")
    assert admin.read("").count("Done:") == 3
    api.answer("ann")
    flush(api)
    assert "Start with your ratings" not in admin.read("")
