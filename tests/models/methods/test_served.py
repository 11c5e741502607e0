"""Every method, trained through the service and asked through the API."""

import re
import runpy
from pathlib import Path

import pytest

from models.registry import METHODS
from service.settings import Settings
from service.store import open_store
from tests.support import planted
from tests.support.clients import KEY, LocalClient

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    """One store for all the methods, with everything that any of them needs."""
    store = open_store(Settings(tmp_path_factory.mktemp("served") / "home", None, KEY))
    api = planted.load(LocalClient(store))
    for genre in planted.GENRES:
        fans = [{"user_id": f"{genre}-fan-{fan}", "attributes": {"club": genre}} for fan in range(9)]
        api.ok("POST", "/users", fans)
    yield api
    store.close()


@pytest.mark.parametrize("name", METHODS)
def test_serves_a_full_list_that_agrees_with_its_predictions(shared_api, name):
    api = shared_api
    api.train(name)
    api.ok("PUT", f"/items/after-{name}", {"attributes": {"genres": ["jazz"], "year": 1980}})
    api.rate("jazz-fan-0", f"after-{name}", 5)
    histories = {"jazz-fan-0": api.history("jazz-fan-0"), "nobody": {}}
    for user, seen in histories.items():
        items = api.answer(user, n=40, explain="true")["items"]
        unseen = {item["item_id"] for item in items} - seen.keys()
        assert len(unseen) == 40

        sample = items[::-3]
        pairs = [{"user_id": user, "item_id": item["item_id"]} for item in sample]
        predictions = api.ok("POST", "/predictions", {"pairs": pairs})["predictions"]
        assert [pair["predicted_rating"] for pair in predictions] == [item["predicted_rating"] for item in sample]

    rules = {
        "basket": ["jazz-1"],
        "interests": {"genres": ["metal"]},
        "query": "2",
        "boosts": [{"filter": "year = 1995", "factor": 100}, {"filter": "year > 1995", "factor": 2}],
        "pins": [{"position": 2, "filter": "year = 1972"}],
        "limit_per": {"genres": 3},
        "diversity": 0.3,
    }
    items = api.ok("POST", "/recommendations", {"user_id": "jazz-fan-0", "include_seen": True} | rules)["items"]
    assert [item["item_id"].partition("-")[2] for item in items[:3]] == ["25", "2", "25"]
    assert len(items) == 6


@on_sqlite
def test_the_manuals_example_of_a_new_method_trains_and_serves(api, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "add-a-method.md").read_text()
    source = tmp_path / "co_likes.py"
    source.write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    method = runpy.run_path(str(source))["CO_LIKES"]
    monkeypatch.setitem(METHODS, method.name, method)

    planted.load(api).train("co-likes", damping=0.3)
    for genre in planted.GENRES:
        items = api.answer(f"{genre}-fan-0", explain="true")["items"]
        assert planted.genres(item["item_id"] for item in items) == {genre}
        assert {item["source"] for item in items} == {"co-likes"}
    assert api.answer("nobody")["items"][0]["source"] == "popular"


@on_sqlite
def test_one_rating_after_a_long_silence_does_not_empty_the_streams_window(api):
    planted.load(api).rate("late", "jazz-1", 1)
    api.train("xstreams")
    assert api.answer("metal-fan-0")["items"][0]["source"] == "xstreams"


@on_sqlite
def test_switching_predicts_for_everyone_if_any_member_can(api):
    planted.load(api).train("switching")
    for fan in range(30):
        best = api.answer(f"jazz-fan-{fan}")["items"][0]
        assert best["predicted_rating"] is not None
