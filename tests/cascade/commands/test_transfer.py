import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import planted
from tests.support.clients import COMMAND

HEADER = "user_id,item_id,rating,timestamp\n"


def imported(cascade, kind, text, *options):
    """Import the text, and return the command's summary."""
    finished = cascade("import", kind, "-", "--json", *options, stdin=text)
    return json.loads(finished.stdout)


def test_a_first_import_takes_the_smallest_usual_scale_and_says_so(cascade, api):
    first = cascade("import", "ratings", "-", stdin=HEADER + "007,a,0.5,1\n7,a,4,1\n")
    assert "0.5 to 5 (the smallest usual" in first.stdout
    assert api.history("007") == {"a": 0.5}
    assert api.history("7") == {"a": 4}

    off_scale = cascade("import", "ratings", "-", stdin=HEADER + "ann,a,9,1\n", code=1)
    assert "line 2" in off_scale.stderr


def test_a_stray_rating_does_not_set_the_scale(cascade, tmp_path):
    text = HEADER + "".join(f"ann,{item},{item % 5 + 1},1\n" for item in range(2000)) + "ann,a,55,1\n"
    assert "line 2002: rating: '55'" in cascade("import", "ratings", "-", stdin=text, code=1).stderr
    assert imported(cascade, "ratings", text, "--rejects", tmp_path / "bad.csv")["scale"]["high"] == 5
    assert imported(cascade, "ratings", text, "--scale", 1, 100)["rows"] == 2001


def test_a_bad_row_stops_the_import_unless_it_is_set_aside(cascade, api, tmp_path):
    text = HEADER + "ann,a,9,1\nann,b,55,1\n"
    scale = ("--scale", 0, 10, "--like", 8)
    error = cascade("import", "ratings", "-", *scale, stdin=text, code=1).stderr
    assert "line 3: rating: '55' is off the scale 0 to 10" in error
    assert "--rejects" in error
    assert api.history("ann") == {}
    assert api.ok("GET", "/admin/scale")["high"] == 5

    rejects = tmp_path / "bad.csv"
    summary = imported(cascade, "ratings", text, *scale, "--rejects", rejects)
    assert summary["rejected"] == 1
    assert api.history("ann") == {"a": 9}
    assert api.ok("GET", "/admin/scale")["like"] == 8
    assert "55" in rejects.read_text()


def test_a_file_follows_the_rules_of_posted_ratings(cascade, api):
    api.rate("ann", "newer", 5)
    api.rate("ann", "withdrawn", 5)
    api.ok("DELETE", "/users/ann/ratings/withdrawn")
    rows = "ann,newer,1,10\nann,withdrawn,1,10\nann,a,2,20\nann,a,3,10\nann,b,1,10\nann,b,4,10\n"
    summary = imported(cascade, "ratings", HEADER + rows)
    assert summary["rows"] == 6
    assert summary["duplicates"] == 2
    assert summary["skipped_as_deleted"] == 1
    assert api.history("ann") == {"newer": 5, "a": 2, "b": 4}


def test_an_import_changes_the_next_answer(cascade, trained):
    first = trained.top("jazz-fan-0")[0]
    imported(cascade, "ratings", f"user_id,item_id\njazz-fan-0,{first}\n")
    assert first not in trained.top("jazz-fan-0")


def test_a_sync_hides_missing_items_and_shows_those_that_return(cascade, api):
    imported(cascade, "items", "item_id,year\na,1\nb,2\nc,3\n")
    api.ok("PATCH", "/items/c", {"hidden": True})
    assert imported(cascade, "items", "item_id,year\na,1\nc,3\n", "--hide-missing")["hidden"] == 1
    api.ok("PATCH", "/items/b", {"attributes": {"year": 5}})
    assert api.top("ann") == ["a"]
    imported(cascade, "items", "item_id,year\na,1\nb,2\nc,3\n", "--hide-missing")
    assert api.top("ann") == ["a", "b"]
    cascade("import", "items", "-", "--hide-missing", stdin="item_id,year\n", code=1)
    assert api.top("ann") == ["a", "b"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_an_export_imports_into_an_equal_store(cascade, api, variables, tmp_path, suffix):
    def export(name):
        files = {kind: tmp_path / f"{name}-{kind}.{suffix}" for kind in ("items", "users", "ratings")}
        for kind, file in files.items():
            cascade("export", kind, file)
        return files

    assert all(file.exists() for file in export("empty").values())

    planted.load(api)
    api.ok("PUT", "/users/007", {"attributes": {"age": 30}})
    api.ok("PATCH", "/items/jazz-1", {"hidden": True})
    api.rate("007", "=a/b")
    api.rate("007", "=a/b", event="view", timestamp=1000)
    api.rate("007", "jazz-1", event="cart")
    first = export("first")

    variables.update(CASCADE_HOME=str(tmp_path / "other"), CASCADE_DATABASE_URL="")
    expected_rows = {"items": 61, "users": 61, "ratings": len(planted.ratings()) + 3}
    for kind, file in first.items():
        summary = json.loads(cascade("import", kind, file, "--json").stdout)
        assert summary["rows"] == expected_rows[kind]
    for kind, file in export("second").items():
        assert file.read_bytes() == first[kind].read_bytes()


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_the_documented_psql_pipes_load_and_sync(postgres, variables, api, tmp_path):
    application = postgres.new_database()
    page = Path(__file__).parents[3] / "docs/your-data.md"
    blocks = page.read_text().split("```")
    script = next(block for block in blocks if "\\copy" in block).removeprefix("sh")
    shell = f'cascade() {{ {" ".join(COMMAND)} "$@"; }}\n{script}'
    environment = os.environ | variables | {"APP_DB": application, "PATH": f"{postgres.binaries}:{os.environ['PATH']}"}

    def change_and_sync(sql):
        subprocess.run(["psql", application, "-qc", sql], env=environment, check=True)
        subprocess.run(["bash", "-ec", shell], env=environment, cwd=tmp_path, check=True)

    change_and_sync("""
        CREATE TABLE products (id int, name text, tags text[], price numeric);
        CREATE TABLE reviews (customer_id text, product_id int, stars int, updated_at timestamptz);
        INSERT INTO products VALUES (1, 'Café, "noir"', '{hot,"very dark"}', 2.50), (2, 'Tea', '{hot}', NULL);
        INSERT INTO reviews VALUES ('007', 1, 5, '2024-03-14 10:30:00.12+01'), ('7', 2, 3, now());
    """)
    assert api.ok("GET", "/items/1")["attributes"] == {
        "name": 'Café, "noir"',
        "tags": ["hot", "very dark"],
        "price": 2.5,
    }
    assert api.ok("GET", "/users/007/ratings")["items"][0]["timestamp"] == "2024-03-14T09:30:00.120000Z"
    change_and_sync("DELETE FROM products WHERE id = 2; UPDATE reviews SET stars = 1, updated_at = now()")
    assert api.history("007") == {"1": 1}
    assert api.top("stranger") == ["1"]


def test_a_sync_of_users_does_not_bring_back_a_deleted_one(cascade, api):
    text = "user_id,town\nann,Bergen\nbob,Cork\n"
    imported(cascade, "users", text)
    api.ok("DELETE", "/users/ann")
    assert imported(cascade, "users", text)["skipped_as_deleted"] == 1
    assert api.call("GET", "/users/ann").status == 404
    api.rate("ann", "a")
    assert imported(cascade, "users", text)["changed"] == 1


def test_the_deletion_of_an_unknown_user_holds_against_later_imports(cascade, api):
    reply = api.call("DELETE", "/users/ann")
    assert reply.fault == (404, "user_id")
    assert "recorded" in reply.body["error"]["message"]
    imported(cascade, "ratings", "user_id,item_id,rating,timestamp\nann,a,5,2020-01-01\nbob,a,5,2020-01-01\n")
    assert imported(cascade, "users", "user_id,town\nann,Bergen\n")["skipped_as_deleted"] == 1
    assert [row["user_id"] for row in api.ok("GET", "/users")["items"]] == ["bob"]
    api.rate("ann", "b", 3)
    assert api.history("ann") == {"b": 3}


def test_a_file_without_rows_is_refused_unless_it_is_allowed(cascade):
    assert "no rows" in cascade("import", "ratings", "-", stdin=HEADER, code=1).stderr
    assert imported(cascade, "ratings", HEADER, "--allow-empty")["rows"] == 0
