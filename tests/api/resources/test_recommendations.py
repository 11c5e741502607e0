import math

import pytest

from tests.support import planted
from tests.support.clients import LocalClient

FAN = "jazz-fan-0"


def test_a_fan_gets_unrated_items_of_their_genre(trained):
    answer = trained.answer(FAN)
    assert answer["model_version"] == 1
    assert planted.genres(item["item_id"] for item in answer["items"]) == {"jazz"}
    assert answer["items"][0]["source"] == "cascade"


def test_the_list_holds_every_eligible_item_once_and_pages_fit_together(trained):
    everything = trained.top(FAN, n=1000)
    assert sorted(everything) == sorted({item["item_id"] for item in planted.ITEMS} - trained.history(FAN).keys())
    assert [item for offset in range(0, 63, 7) for item in trained.top(FAN, n=7, offset=offset)] == everything


def test_a_list_longer_than_the_pool_is_filled_alike_on_every_worker(trained):
    for start in (600, 300, 0):  # an order of arrival that is not the order of the ids
        trained.ok("POST", "/items", [{"item_id": f"new-{number}"} for number in range(start, start + 300)])
        trained.top(FAN)
    trained.ok("PATCH", "/items/new-600", {"attributes": {}, "hidden": True})
    trained.ok("PATCH", "/items/new-600", {"hidden": False})
    listed = trained.top(FAN, n=900)
    assert len(set(listed)) == 900
    assert LocalClient(trained.store).top(FAN, n=900) == listed


def test_a_rated_item_does_not_come_back_and_a_withdrawn_one_does(trained):
    other_worker, before = LocalClient(trained.store), trained.top(FAN)
    other_worker.rate(FAN, before[0], 5)
    assert before[0] not in trained.top(FAN, n=1000)
    other_worker.ok("DELETE", f"/users/{FAN}/ratings/{before[0]}")
    assert trained.top(FAN) == before


def test_a_new_users_ratings_count_at_once_and_not_after_their_deletion(trained):
    fallback = trained.answer("new")["items"]
    assert len(fallback) == 10
    assert "cascade" not in {item["source"] for item in fallback}
    for number in range(3):
        trained.rate("new", f"metal-{number}", 5)
    assert planted.genres(trained.top("new")) == {"metal"}
    trained.ok("DELETE", "/users/new")
    assert trained.answer("new")["items"] == fallback


def test_hidden_and_deleted_items_are_not_served_by_any_version(trained):
    hidden, deleted = trained.top(FAN, n=2)
    trained.ok("PATCH", f"/items/{hidden}", {"hidden": True})
    trained.ok("DELETE", f"/items/{deleted}")
    for step in (lambda: None, trained.train, lambda: trained.ok("POST", "/admin/models/1/activate")):
        step()
        trained.sync()
        assert not {hidden, deleted} & {*trained.top(FAN, n=1000), *trained.top("stranger", n=1000)}
    trained.ok("PATCH", f"/items/{hidden}", {"hidden": False})
    assert hidden in trained.top(FAN)


def test_predictions_match_the_list_and_cover_strangers(trained):
    listed = trained.answer(FAN, n=40)["items"]
    pairs = [{"user_id": FAN, "item_id": item["item_id"]} for item in listed]
    pairs[1:1] = [{"user_id": "stranger", "item_id": "jazz-1"}, {"user_id": FAN, "item_id": "unheard-of"}]
    predictions = trained.ok("POST", "/predictions", {"pairs": pairs})["predictions"]
    ratings = [prediction.pop("predicted_rating") for prediction in predictions]
    assert predictions == pairs
    assert all(1 <= rating <= 5 for rating in ratings)
    assert ratings[:1] + ratings[3:] == [item["predicted_rating"] for item in listed]


def test_a_user_who_rates_everything_alike_gets_finite_scores(api):
    planted.load(api).ok(
        "POST",
        "/ratings",
        [{"user_id": f"flat-{r}", "item_id": f"jazz-{n}", "rating": r} for r in (1, 3, 5) for n in range(9)],
    )
    api.train()
    for rating in (1, 3, 5):
        items = api.answer(f"flat-{rating}", n=51)["items"]
        assert len(items) == 51
        assert all(math.isfinite(item["score"] + item["predicted_rating"]) for item in items)


def test_candidates_are_all_ranked_and_a_new_item_is_placed_by_its_attributes(trained):
    trained.ok(
        "POST", "/items", [{"item_id": f"{genre}-new", "attributes": {"genres": [genre]}} for genre in planted.GENRES]
    )
    for genre, other in (planted.GENRES, planted.GENRES[::-1]):
        body = {"user_id": f"{genre}-fan-0", "candidates": ["jazz-new", "metal-new", "jazz-new", "unheard-of"]}
        listed = trained.ok("POST", "/recommendations", body)["items"]
        assert [item["item_id"] for item in listed] == [f"{genre}-new", f"{other}-new"]


def test_without_a_model_the_most_liked_items_are_served(api):
    assert api.answer("ann") == {"user_id": "ann", "model_version": None, "items": []}
    for user, item, rating in [
        ("ann", "a", 5),
        ("bob", "b", 5),
        ("cy", "b", 4),
        ("bob", "c", 1),
        ("cy", "c", 1),
        ("di", "c", 1),
    ]:
        api.rate(user, item, rating)
    assert api.top("ann") == ["b", "c"]
    first, *_, last = api.answer("eve")["items"]
    assert (first["item_id"], first["source"]) == ("b", "popular")
    assert first["predicted_rating"] > last["predicted_rating"]


@pytest.mark.parametrize("rows", [[], [("ann", "a", 5)], [("ann", "a", None), ("bob", "a", None), ("bob", "b", None)]])
def test_it_trains_and_serves_on_next_to_nothing(api, rows):
    for row in rows:
        api.rate(*row)
    api.train()
    api.ok("PUT", "/items/later", {"attributes": {"year": 2000}})
    items = api.answer("cy")["items"]
    assert {item["item_id"] for item in items} == {row[1] for row in rows} | {"later"}
    assert {item["predicted_rating"] for item in items} == {rows[0][2] if rows else None}


def test_bad_options_are_named(api):
    for query, field in [
        ("n=0", "n"),
        ("n=many", "n"),
        ("n=1001", "n"),
        ("offset=-1", "offset"),
        ("n=500&offset=501", "n"),
        ("limit=5", "limit"),
        ("model=9", "model"),
    ]:
        assert api.call("GET", f"/users/ann/recommendations?{query}").fault == (422, field)


def test_without_n_every_candidate_is_listed(api):
    api.ok("POST", "/items", [{"item_id": item} for item in range(1500)])
    body = {"user_id": "ann", "candidates": list(range(1200))}
    assert [len(api.ok("POST", "/recommendations", body | more)["items"]) for more in ({}, {"n": 3})] == [1200, 3]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("method", ["global-average", "user-average", "item-average", "baseline"])
def test_a_baseline_gives_an_unknown_user_the_popular_list_and_says_so(api, method):
    planted.load(api).train("popular")
    popular = api.top("stranger")
    api.train(method)
    assert [(item["item_id"], item["source"]) for item in api.answer("stranger")["items"]] == [
        (item_id, "popular") for item_id in popular
    ]
    assert api.answer(FAN)["items"][0]["source"] == method


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("method", ["weighted", "switching"])
def test_a_hybrid_names_the_member_that_it_falls_back_on(api, method):
    planted.load(api).train(method, methods="ease,trending")
    api.ok("PUT", "/users/described", {"attributes": {"age": 30}})
    api.rate("early-bird", "added-since-training", 5)
    for user in ("stranger", "described", "early-bird"):
        assert {item["source"] for item in api.answer(user)["items"]} == {"trending"}
    assert api.answer(FAN)["items"][0]["source"] == method
