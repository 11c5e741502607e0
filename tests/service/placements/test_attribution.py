"""The events that carry a list's id count for its placement, and for its arm of an A/B test."""

import csv
import io
from contextlib import closing

import pytest

from cascade_errors import UnavailableError
from service.data import backups
from service.monitoring import ab_reports
from service.settings import Settings
from service.store import open_store
from service.training import retrain_policy
from tests.support import planted
from tests.support.clients import KEY, LocalClient
from tests.support.monitoring import flush

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

USERS = [f"user-{number}" for number in range(200)]
JAZZ = {"n": 2, "filter": "genres = 'jazz'"}
METAL = {"n": 2, "filter": "genres = 'metal'"}


def served(api, user_id, query="placement=home"):
    return api.ok("GET", f"/users/{user_id}/recommendations?{query}")


def figures(api, name="home", days=7):
    results = api.ok("GET", f"/admin/placements/{name}/results?days={days}")
    return results["lists"], results["events"], results["value"]


def test_events_count_once_for_their_lists_placement_also_after_a_restore(clock, shop, tmp_path):
    first, second, _, _ = (served(shop, "ann")["list_id"] for _ in range(4))
    of_cart = served(shop, "ann", "placement=home-2")["list_id"]
    rows = [
        {"item_id": "jazz-1", "event": "click", "list_id": first},
        {"item_id": "jazz-2", "event": "click", "list_id": first},
        {"item_id": "jazz-3", "event": "impression", "list_id": first},
        {"item_id": "jazz-1", "event": "purchase", "count": 2, "value": 19.9, "list_id": second},
        {"item_id": "jazz-4", "rating": 5, "list_id": second},
        {"item_id": "jazz-5", "event": "purchase", "value": 7, "list_id": of_cart},
    ]
    for _ in range(2):
        shop.ok("POST", "/ratings", [row | {"user_id": "ann"} for row in rows])
    shop.rate("ann", "jazz-4", 3)
    flush(shop)

    expected = (4, {"click": 2, "impression": 1, "purchase": 2, "rating": 1}, 19.9)
    assert figures(shop) == expected
    assert figures(shop, "home-2") == (1, {"purchase": 1}, 7)
    results = shop.ok("GET", "/admin/placements/home/results")
    assert (results["rates"]["click"], results["value_per_list"]) == (1 / 4, 19.9 / 4)

    backups.create(shop.store, tmp_path / "backup", lambda *progress: None)
    with closing(open_store(Settings(tmp_path / "restored", None, KEY))) as restored:
        backups.restore(restored, tmp_path / "backup", False, lambda *progress: None)
        assert figures(LocalClient(restored)) == expected

    clock.advance(days=1)
    assert (figures(shop, days=1), figures(shop, days=2)) == ((0, {}, 0), expected)
    shop.ok("DELETE", "/users/ann")
    assert figures(shop) == (4, {}, 0)


def test_a_wrong_id_is_not_counted_and_fails_no_write(shop, cascade):
    genuine = served(shop, "ann")["list_id"]
    changed = [genuine[:at] + ("1" if genuine[at] == "0" else "0") + genuine[at + 1 :] for at in (18, 20, 30, -1)]
    wrong = [*changed, genuine + "A", genuine[:-1], genuine[:-1] + "é", served(shop, "bob")["list_id"]]
    wrong += ["nonsense", "", "x" * 5000, "a\0b", 1.5, True, {"id": 1}]
    rows = [{"user_id": "ann", "item_id": f"i{n}", "event": "click", "list_id": text} for n, text in enumerate(wrong)]
    shop.ok("POST", "/ratings", rows)
    cascade(
        "import",
        "ratings",
        "-",
        stdin=f"user_id,item_id,event,list_id\nann,a,click,{'x' * 500}\nann,b,cart,{genuine}\n",
    )
    assert len(shop.events("ann")) == len(wrong) + 2
    assert figures(shop) == (0, {"cart": 1}, 0)  # as after a crash, which loses lists and no event


def test_an_anonymous_list_counts_for_anyone_and_a_visitors_for_their_account(shop):
    anyones = shop.ok("GET", "/trending?placement=home")["list_id"]
    visitors = served(shop, "visitor")["list_id"]
    shop.rate("visitor", "jazz-1", event="view", list_id=visitors)
    shop.ok("POST", "/users/ann/merge", {"from": "visitor"})
    for user_id in ("ann", "bob"):
        shop.rate(user_id, "jazz-1", event="purchase", value=5, list_id=visitors)
        shop.rate(user_id, "jazz-2", event="click", list_id=anyones)
    flush(shop)
    assert figures(shop) == (2, {"click": 2, "purchase": 1, "view": 1}, 5)
    assert shop.ok("GET", "/admin/placements/home/results")["rates"]["click"] == 1 / 2


@on_sqlite
def test_counts_outlast_an_outage(shop, monkeypatch):
    def busy():
        raise UnavailableError("the database is busy")

    served(shop, "ann")
    with monkeypatch.context() as outage:
        outage.setattr(shop.store, "write", busy)
        flush(shop)
    flush(shop)
    assert figures(shop) == (1, {}, 0)


def test_a_test_of_options_survives_retraining_and_is_judged_by_its_metric(clock, shop, cascade):
    shop.ok("PUT", "/admin/placements/home", JAZZ)
    before = served(shop, "ann")["list_id"]
    shop.ok("POST", "/admin/ab-tests", {"placement": "home", "options": METAL, "metric": "value"})
    shop.rate("ann", "jazz-1", event="purchase", value=1000, list_id=before)
    clock.advance(days=2)
    assert retrain_policy.retrain_if_due(shop.store)
    shop.train("popular")
    shop.ok("POST", "/admin/models/1/activate")

    # Metal is clicked less and earns more.
    replies = {user_id: served(shop, user_id) for user_id in USERS}
    challenged = {user_id for user_id, reply in replies.items() if reply["items"][0]["item_id"].startswith("metal")}
    rows = []
    for number, (user_id, reply) in enumerate(replies.items()):
        row = {"user_id": user_id, "item_id": reply["items"][0]["item_id"], "list_id": reply["list_id"]}
        if user_id not in challenged or number % 2:
            rows.append(row | {"event": "click"})
        if number % 2:
            rows.append(row | {"event": "purchase", "value": 50 if user_id in challenged else 10})
    shop.ok("POST", "/ratings", rows)
    served(shop, USERS[0], "placement=other")
    flush(shop)
    ab_reports.update(shop.store)

    test = shop.ok("GET", "/admin/ab-tests/1")
    assert (test["running"], test["better"]) == (True, "challenger")
    verdicts = {metric: gap["better"] for metric, gap in test["differences"].items()}
    assert verdicts == {"clicks": "control", "purchases": None, "value": "challenger"}
    assert (test["control"]["options"], test["challenger"]["options"]) == (JAZZ, METAL)
    assert test["challenger"]["results"]["lists"] == len(challenged) == len(USERS) - test["control"]["results"]["lists"]
    assert test["control"]["results"]["value"] + test["challenger"]["results"]["value"] == figures(shop, days=1)[2]

    batch = csv.DictReader(io.StringIO(cascade("recommend", "--all", "--placement", "home").stdout))
    with_metal = {row["user_id"] for row in batch if row["item_id"].startswith("metal")}
    assert with_metal & set(USERS) == challenged & {row["user_id"] for row in rows}

    shop.ok("PUT", "/admin/placements/home", JAZZ)
    assert shop.ok("GET", "/admin/ab-tests/1")["running"]
    shop.ok("PUT", "/admin/placements/home", METAL)
    assert not shop.ok("GET", "/admin/ab-tests/1")["running"]
    assert planted.genres(shop.top(user_id, placement="home")[0] for user_id in USERS[:10]) == {"metal"}


@on_sqlite
def test_a_test_of_versions_is_judged_by_the_purchases_of_the_lists_that_it_split(shop):
    shop.train("trending")
    shop.ok("POST", "/admin/ab-tests", {"challenger": 1, "metric": "purchases"})
    shop.sync()
    replies = {user_id: served(shop, user_id, "placement=home" if user_id < "user-5" else "") for user_id in USERS}
    buyers = [user_id for user_id, reply in replies.items() if reply["model_version"] == 1]
    purchases = [{"user_id": user_id, "list_id": replies[user_id]["list_id"]} for user_id in buyers]
    shop.ok("POST", "/ratings", [row | {"item_id": "jazz-1", "event": "purchase"} for row in purchases])
    for user_id in USERS[:4]:
        served(shop, user_id, "model=2")
        shop.ok("GET", f"/items/jazz-1/similar?user_id={user_id}")
    flush(shop)
    ab_reports.update(shop.store)

    test = shop.ok("GET", "/admin/ab-tests/1")
    assert test["better"] == "challenger"
    arms = [(test[arm]["results"]["lists"], test[arm]["metrics"]["purchases"]) for arm in ab_reports.ARMS]
    assert arms == [(len(USERS) - len(buyers), 0), (len(buyers), 1)]


@on_sqlite
def test_a_wrong_test_of_options_is_refused_and_a_stopped_one_gives_everyone_the_control(shop):
    shop.ok("PUT", "/admin/placements/home", JAZZ)
    wrong = {
        "placement": {"placement": "label", "options": {}},
        "options": {"placement": "home"},
        "options.n": {"placement": "home", "options": {"n": 0}},
        "options.filter": {"placement": "home", "options": {"filter": "colour = 1"}},
        "metric": {"placement": "home", "options": {}, "metric": "hit_rate"},
        "challenger": {"placement": "home", "options": {}, "challenger": 1},
    }
    for field, body in wrong.items():
        assert shop.call("POST", "/admin/ab-tests", body).fault == (422, field)

    shop.ok("POST", "/admin/ab-tests", {"placement": "home", "options": METAL, "share": 0.99})
    assert planted.genres(shop.top("ann", placement="home")) == {"metal"}
    shop.ok("POST", "/admin/ab-tests/1/stop")
    assert planted.genres(shop.top("ann", placement="home")) == {"jazz"}
