import pytest

from tests.support import planted

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ITEMS = {
    "amelie": {"title": "Le Fabuleux Destin d'Amélie", "tags": ["Comédie", "feel good"], "year": 2001},
    "bjork": {"Product Name": "Björk – Søngs", "image": "https://example.com/spider.jpg"},
    "spider": {"title": "Spider-Man", "plot": "A student is bitten."},
    "soup": {"description": "慢炖扁豆浓汤的家常做法"},
    "tokyo": {"title": "東京ガイドブック２０２４"},
    "thai": {"title": "ต้มยำกุ้งน้ำข้น"},
    "hindi": {"title": "हिन्दी किताब"},
    "street": {"title": "Große Straße, МОСКВА"},
    "bangs": {"title": "!!!"},
    "band": {"artist": "AC/DC"},
}
FOUND = {
    "AMELIE": ["amelie"],
    "fab  dest": ["amelie"],
    "comedie amél": ["amelie"],
    "good": ["amelie"],
    "bjork songs": ["bjork"],
    "spider": ["spider"],
    "spiderman": ["spider"],
    "man student": ["spider"],
    "扁豆": ["soup"],
    "法": ["soup"],
    "豆浓汤 做法": ["soup"],
    "ｶﾞｲﾄﾞ 2024": ["tokyo"],
    "กุ้ง": ["thai"],
    "किता": ["hindi"],
    "strasse моск": ["street"],
    "!!!": ["bangs"],
    "acdc": ["band"],
    "?": [],
    "melie": [],
    "amelie spider": [],
    "豆扁": [],
    "example": [],
}


def post(api, items):
    api.ok("POST", "/items", [{"item_id": item_id, "attributes": attributes} for item_id, attributes in items.items()])


@pytest.mark.parametrize("train", [False, True])
def test_words_are_found_in_any_case_and_script(api, train):
    post(api, ITEMS)
    if train:
        api.train("popular")
    assert {query: api.top("ann", query=query) for query in FOUND} == FOUND
    assert api.top("ann", query=" ") == api.top("ann")


def test_an_exact_title_comes_first_and_taste_orders_equal_matches(api):
    planted.load(api)
    api.ok(
        "PATCH",
        "/items",
        [{"item_id": item["item_id"], "attributes": {"title": "Night Song"}} for item in planted.ITEMS],
    )
    post(
        api, {"exact": {"title": "the night"}, "nearly": {"title": "Night, The (1961)"}, "plot": {"plot": "the night"}}
    )
    api.ok("PATCH", "/items/jazz-0", {"attributes": {"title": "In the Night"}})
    api.train("ease")
    for genre in planted.GENRES:
        fan = f"{genre}-fan-0"
        assert planted.genres(api.top(fan, query="nig so")) == {genre}
        assert api.top(fan, query="The Night!", include_seen=True) == ["exact", "nearly", "jazz-0", "plot"]
    boosted = api.top("ann", query="the night", boost="plot IS NOT NULL", boost_factor=1000, diversity=1)
    assert boosted == ["exact", "nearly", "plot", "jazz-0"]


def test_search_and_filters_follow_every_edit(api):
    planted.load(api).train("popular")
    titles = {item["item_id"]: item["attributes"]["title"] for item in planted.ITEMS}
    for step, count in enumerate([40, 8, 1, 1, 3, 1, 20]):
        edited = [f"new-{step}", *sorted(titles)[step : step + count - 1]]
        titles |= dict.fromkeys(edited, f"edition{step}")
        post(api, {item_id: {"title": titles[item_id]} for item_id in edited})
        for title in ("edition0", "edition1", f"edition{step}"):
            expected = {item_id for item_id in titles if titles[item_id] == title}
            assert set(api.top("ann", query=title, n=100)) == expected
            assert set(api.top("ann", filter=f"title = '{title}'", n=100)) == expected
        assert len(api.top("ann", limit_per="title:1", n=100)) == len(set(titles.values()))
