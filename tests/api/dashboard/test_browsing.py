"""The pages of items, users and placements, and Try it."""

import json
import re
from html import unescape

import pytest

from tests.support import planted
from tests.support.dashboard import marked, on_sqlite, words
from tests.support.monitoring import flush


def titles(reply):
    """Return the texts of a page's links to items, without those among the reasons."""
    return re.findall(r'<a class="" href="/dashboard/items/show[^>]+>(.*?)</a>', reply.text)


def titles_in(answer):
    return [item["item_id"].replace("-", " ") for item in answer["items"]]


def test_an_item_is_found_by_words_and_shows_its_neighbours_and_activity(api, admin):
    planted.load(api).train("ease")
    assert titles(admin.get("/items", q="JAZZ 2"))[0] == "jazz 2"
    assert "No item matches" in admin.read("/items", q="polka \0")
    api.ok("PATCH", "/items/jazz-3", {"hidden": True})
    assert titles(admin.get("/items", q="jazz-3")) == ["jazz 3"]

    api.rate("ann", "jazz-2", event="purchase", count=3, value=7.5, timestamp="2024-05-01T10:30")
    api.rate("bob", "jazz-2")
    reply = admin.get("/items/show", id="jazz-2")
    similar, together = (titles_in(api.ok("GET", f"/items/jazz-2/{name}")) for name in ("similar", "together"))
    assert titles(reply) == similar + together
    stars = [row["rating"] for row in planted.ratings() if row["item_id"] == "jazz-2"]
    assert f"rating {len(stars)} {len(stars)} {sum(stars) / len(stars):.2f}" in words(reply)
    assert "purchase 3 1 – 7.50 2024-05-01 10:30 UTC like 1 1" in words(reply)


@on_sqlite
@pytest.mark.parametrize("name", ["Description", "titel", "track_name"])
def test_items_are_shown_by_their_title_whatever_it_is_called(api, admin, name):
    expected = [f"Blue Train, part {number}" for number in range(6)]
    rows = []
    for number, title in enumerate(expected):
        others = {
            "artist_name": f"Trio {number % 2}",
            "a_slug": f"train-{number}",
            "image": f"https://a.invalid/{number}",
        }
        rows.append({"item_id": str(number), "attributes": {**others, name: title}})
    api.ok("POST", "/items", rows)
    assert titles(admin.get("/items")) == expected


def test_a_user_is_found_by_part_of_the_id_and_shows_their_events_and_served_lists(api, admin):
    planted.load(api).train("popular")
    api.rate("50%_Off", "jazz-1", event="cart", count=2, basket_id="order-7")
    assert "Found: 1." in admin.read("/users", q="%_of")
    assert "Found: 22." in admin.read("/users", q="FAN-1")
    assert admin.get("/users", q="\0").status_code == 422

    served = api.answer("50%_Off", n=3, filter="year > 1995")
    flush(api)
    page = admin.read("/users/show", id="50%_Off")
    assert f"UTC 1 {' '.join(titles_in(served))} Level 1" in page
    assert "jazz 1 cart 2 order-7" in page

    assert titles(admin.get("/users/show", id="nobody")) == titles_in(api.answer("nobody"))
    api.ok("POST", "/users/jazz-fan-0/merge", {"from": "50%_Off"})
    assert "merged into jazz-fan-0" in admin.read("/users/show", id="50%_Off")
    assert " ".join(titles_in(served)) in admin.read("/users/show", id="jazz-fan-0")


@on_sqlite
def test_try_it_gives_the_apis_list_counts_nothing_and_marks_a_bad_option(api, admin):
    planted.load(api).train("ease")
    api.ok("PUT", "/admin/placements/home", {"n": 4})
    pins = [{"position": 2, "item_id": "metal-9"}]
    form = {"user_id": "jazz-fan-0", "item": "jazz-1", "items_as": "basket", "placement": "home"}
    form |= {"pins": json.dumps(pins), "exclude": "jazz-2, jazz-3", "include_seen": "true"}
    shown = titles(admin.get("/try", **form))
    flush(api)
    assert api.ok("GET", "/admin/monitoring")["items"] == []
    assert api.ok("GET", "/admin/placements/home/results")["lists"] == 0

    body = {"user_id": "jazz-fan-0", "basket": ["jazz-1"], "placement": "home", "pins": pins}
    answer = api.ok("POST", "/recommendations", body | {"exclude": ["jazz-2", "jazz-3"], "include_seen": True})
    assert shown == titles_in(answer)

    faults = {"filter": "colour = 'red'", "n": "ten", "pins": '[{"position": 0}]', "limit_per": "{", "find": "a" * 201}
    for name, text in faults.items():
        reply = admin.get("/try", **{name: text})
        assert (reply.status_code, marked(reply)) == (422, [name])


@on_sqlite
def test_saving_a_list_keeps_the_options_that_it_took_from_a_placement_or_its_test(api, admin):
    def to_be_saved(**form):
        page = admin.get("/try", placement="home", **form).text
        return json.loads(unescape(re.search(r'name="options" value="([^"]+)"', page)[1]))

    planted.load(api)
    api.ok("PUT", "/admin/placements/home", {"n": 4, "seed": 1, "filter": "year > 1980"})
    both = "(year > 1980) AND (genres = 'jazz')"
    assert to_be_saved(n="3", filter="genres = 'jazz'") == {"n": 3, "seed": 1, "filter": both}

    api.ok("POST", "/admin/ab-tests", {"placement": "home", "options": {"n": 2}, "share": 0.99})
    assert to_be_saved(user_id="ann") == {"n": 2}
    assert "gets the challenger of A/B test 1" in admin.read("/try", placement="home", user_id="ann")


@on_sqlite
def test_a_placements_options_come_back_whole_and_are_not_replaced_by_accident(api, admin):
    planted.load(api)
    options = {"n": 4, "exclude": ["a,b"], "limit_per": {"genres": 3}, "explain": True, "filter": "title != '\"é'"}
    assert "options are saved" in admin.submit("/placements", {"name": "home", "options": json.dumps(options)})
    link = re.search(r'href="(/dashboard/try\?[^"]+)"', admin.get("/placements/home").text)[1]
    reopened = re.search(r'name="options" value="([^"]+)"', admin.client.get(unescape(link)).text)[1]
    assert json.loads(unescape(reopened)) == options

    for name in ("home", "two words"):
        assert marked(admin.post("/placements", {"name": name, "options": "{}"})) == ["name"]
    assert api.ok("GET", "/admin/placements/home") == {"name": "home", **options}
    admin.submit("/placements?editing=home", {"name": "home", "options": "{}"})
    assert api.ok("GET", "/admin/placements/home") == {"name": "home"}
    assert "Only a label" in admin.submit("/placements/home/delete")


def test_a_placement_shows_each_days_lists_with_the_events_that_followed_them(clock, api, admin):
    planted.load(api)
    clock.advance(days=-1)
    list_ids = [api.ok("GET", "/users/ann/recommendations?placement=home")["list_id"] for _ in range(3)]
    clock.advance(days=1)
    api.answer("ann", placement="home")
    api.rate("ann", "jazz-1", event="click", list_id=list_ids[0])
    api.rate("ann", "jazz-2", event="purchase", count=2, value=18.25, list_id=list_ids[1])
    flush(api)
    assert "home Only a label 4 1 2 18.25" in admin.read("/placements")
    by_day = re.findall(r"\d{4}-\d\d-\d\d (\d \d \d [\d.]+)", admin.read("/placements/home"))
    assert by_day == ["1 0 0 0.00", "3 1 2 18.25"]
