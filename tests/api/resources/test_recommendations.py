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
    unrated = {item["item_id"] for item in planted.ITEMS} - set(trained.history(FAN))
    assert sorted(everything) == sorted(unrated)
    paged = []
    for offset in range(0, 63, 7):
        paged += trained.top(FAN, n=7, offset=offset)
    assert paged == everything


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
    other_worker = LocalClient(trained.store)
    before = trained.top(FAN)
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


def test_hidden_and_deleted_items_are_not_listed_by_any_version(trained):
    hidden, deleted = trained.top(FAN, n=2)
    trained.ok("PATCH", f"/items/{hidden}", {"hidden": True})
    trained.ok("DELETE", f"/items/{deleted}")

    def assert_both_are_gone():
        trained.sync()
        for user in (FAN, "stranger"):
            listed = trained.top(user, n=1000)
            assert hidden not in listed
            assert deleted not in listed

    assert_both_are_gone()
    trained.train()
    assert_both_are_gone()
    trained.ok("POST", "/admin/models/1/activate")
    assert_both_are_gone()

    trained.ok("PATCH", f"/items/{hidden}", {"hidden": False})
    assert hidden in trained.top(FAN)


def test_predictions_match_the_list_and_cover_strangers(trained):
    listed = trained.answer(FAN, n=40)["items"]
    first, *others = [{"user_id": FAN, "item_id": item["item_id"]} for item in listed]
    unknown_user = {"user_id": "stranger", "item_id": "jazz-1"}
    unknown_item = {"user_id": FAN, "item_id": "unheard-of"}
    pairs = [first, unknown_user, unknown_item, *others]
    predictions = trained.ok("POST", "/predictions", {"pairs": pairs})["predictions"]
    ratings = [prediction.pop("predicted_rating") for prediction in predictions]
    assert predictions == pairs
    assert all(1 <= rating <= 5 for rating in ratings)
    assert ratings[:1] + ratings[3:] == [item["predicted_rating"] for item in listed]


def test_a_user_who_rates_everything_alike_gets_finite_scores(api):
    planted.load(api)
    for rating in (1, 3, 5):
        rows = [{"user_id": f"flat-{rating}", "item_id": f"jazz-{number}", "rating": rating} for number in range(9)]
        api.ok("POST", "/ratings", rows)
    api.train()
    for rating in (1, 3, 5):
        items = api.answer(f"flat-{rating}", n=51)["items"]
        assert len(items) == 51
        assert all(math.isfinite(item["score"] + item["predicted_rating"]) for item in items)


def test_candidates_are_all_ranked_and_a_new_item_is_placed_by_its_attributes(trained):
    new_items = [{"item_id": f"{genre}-new", "attributes": {"genres": [genre]}} for genre in planted.GENRES]
    trained.ok("POST", "/items", new_items)
    for genre, other in (planted.GENRES, planted.GENRES[::-1]):
        body = {"user_id": f"{genre}-fan-0", "candidates": ["jazz-new", "metal-new", "jazz-new", "unheard-of"]}
        listed = trained.ok("POST", "/recommendations", body)["items"]
        assert [item["item_id"] for item in listed] == [f"{genre}-new", f"{other}-new"]


def test_without_a_model_the_most_liked_items_are_listed(api):
    assert api.answer("ann") == {"user_id": "ann", "model_version": None, "items": []}
    api.rate("ann", "a", 5)
    api.rate("bob", "b", 5)
    api.rate("cy", "b", 4)
    for user in ("bob", "cy", "di"):
        api.rate(user, "c", 1)
    assert api.top("ann") == ["b", "c"]
    first, *_, last = api.answer("eve")["items"]
    assert first["item_id"] == "b"
    assert first["source"] == "popular"
    assert first["predicted_rating"] > last["predicted_rating"]


@pytest.mark.parametrize(
    ("pairs", "rating"),
    [([], None), ([("ann", "a")], 5), ([("ann", "a"), ("bob", "a"), ("bob", "b")], None)],
    ids=["nothing", "one rating", "three likes"],
)
def test_it_trains_and_recommends_on_next_to_nothing(api, pairs, rating):
    for user, item in pairs:
        api.rate(user, item, rating)
    api.train()
    api.ok("PUT", "/items/later", {"attributes": {"year": 2000}})
    items = api.answer("cy")["items"]
    assert {item["item_id"] for item in items} == {item for _, item in pairs} | {"later"}
    assert {item["predicted_rating"] for item in items} == {rating}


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
    assert len(api.ok("POST", "/recommendations", body)["items"]) == 1200
    assert len(api.ok("POST", "/recommendations", body | {"n": 3})["items"]) == 3


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("method", ["global-average", "user-average", "item-average", "baseline"])
def test_a_baseline_gives_an_unknown_user_the_popular_list_and_says_so(api, method):
    planted.load(api).train("popular")
    popular = api.top("stranger")
    api.train(method)
    items = api.answer("stranger")["items"]
    assert [item["item_id"] for item in items] == popular
    assert {item["source"] for item in items} == {"popular"}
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
