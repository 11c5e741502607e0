import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient
from tests.support.postgres import set_defaults, sql

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
def pooled_url(database_url, postgres):
    with postgres.pooler(database_url) as url:
        yield url


def test_ratings_and_lists_pass_through_a_transaction_pooler(trained, pooled_url, tmp_path):
    with closing(open_store(Settings(tmp_path / "pooled", pooled_url, KEY))) as store:
        api = LocalClient(store)

        def rate_and_ask(number):
            api.rate(f"new-{number}", "jazz-1", 5)
            return api.top(f"new-{number}", n=60)

        with ThreadPoolExecutor(6) as threads:
            lists = list(threads.map(rate_and_ask, range(60)))

    for top in lists:
        assert "jazz-2" in top
        assert "jazz-1" not in top


def test_every_import_through_a_transaction_pooler_is_stored(cascade, variables, pooled_url, api):
    variables["CASCADE_DATABASE_URL"] = pooled_url

    for number in range(3):
        cascade("import", "items", "-", stdin=f"item_id,price\nitem-{number},3\n")
        cascade("import", "ratings", "-", stdin=f"user_id,item_id,rating\nann,item-{number},5\n")

    assert api.ok("GET", "/users/ann/ratings")["total"] == 3
    assert api.ok("GET", "/items/item-2")["attributes"] == {"price": 3}


def test_every_command_works_through_a_pooler_in_a_schema_of_its_own(
    cascade, variables, serve, database_url, postgres, tmp_path
):
    set_defaults(database_url, bytea_output="escape", default_transaction_isolation="serializable")
    ratings = "".join(f"user-{user},item-{(user + step) % 12},5\n" for user in range(30) for step in range(6))
    with postgres.pooler(database_url) as pooled_url:
        variables["CASCADE_DATABASE_URL"] = pooled_url
        variables["CASCADE_SCHEMA"] = 'Shop "A", 100%s'

        cascade("migrate")
        cascade("import", "ratings", "-", stdin="user_id,item_id,rating\n" + ratings)
        cascade("train", "--method", "popular")
        cascade("evaluate", "--method", "popular")
        cascade("backup", tmp_path / "backup")
        cascade("restore", tmp_path / "backup", "--replace")
        cascade("export", "ratings", tmp_path / "ratings.csv")
        cascade("recommend", "--all", "-n", 1, "--output", tmp_path / "lists.csv")
        server = serve()
        job = server.finished_job(server.ok("POST", "/admin/retrain", {"method": "popular"})["job_id"])

        assert job["status"] == "succeeded"
        assert len(server.top("user-0")) == 6
        assert len((tmp_path / "ratings.csv").read_text().splitlines()) == 1 + 180
        assert len((tmp_path / "lists.csv").read_text().splitlines()) == 1 + 30
        assert json.loads(cascade("migrate", "--json").stdout)["found"]
        server.kill()
        for _ in range(2):  # the sessions that the application shares are as it expects them
            settings = sql(pooled_url, "SELECT current_setting('bytea_output'), current_schema()")
            assert settings == [("escape", "public")]
    assert sql(database_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
