import json
import subprocess
import sys

import pytest

from tests.support import planted
from tests.support.machine import free_port

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_train_and_recommend_agree_with_the_api(cascade, api):
    planted.load(api)
    assert "no model yet" in cascade("recommend", "ann").stderr
    assert "Level 1 rejects" in cascade("train").stdout
    api.sync()
    assert json.loads(cascade("recommend", "jazz-fan-0", "-n", 3, "--json").stdout) == api.answer("jazz-fan-0", n=3)
    assert api.top("jazz-fan-0")[0] in cascade("recommend", "jazz-fan-0").stdout


def test_versions_are_listed_and_rolled_back(cascade):
    cascade("train", "--method", "popular")
    version = json.loads(cascade("train", "--method", "trending", "--param", "half_life=0.2", "--json").stdout)
    assert (version["version"], version["params"]) == (2, {"half_life": 0.2})
    cascade("activate", 1)
    assert "active, held" in cascade("models").stdout


def test_keys_are_created_listed_and_revoked(cascade, api):
    key = cascade("keys", "create", "--role", "read", "--name", "[bold]web").stdout.strip()
    assert api.call("GET", "/items", key=key).status == 200
    assert "[bold]web" in cascade("keys", "list").stdout
    cascade("keys", "revoke", 1)
    assert api.call("GET", "/items", key=key).status == 401


def test_the_scale_is_shown_and_changed(cascade):
    assert "1 to 5; a like is 4" in cascade("scale").stdout
    cascade("scale", "--scale", 0, 10)
    assert "0 to 10; a like is 7" in cascade("scale").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "--method", "magic"], "valid ones"),
        (["activate", 3], "no model version 3"),
        (["keys", "revoke", 3], "no key 3"),
        (["scale", "--scale", 5, 1], "lower to a higher"),
        (["scale", "--scale", "nan", 1], "lower to a higher"),
        (["recommend", "ann", "-n", 2000], "at most 1000"),
        (["export", "items", "items.doc"], ".csv"),
        (["export", "items", "no/such/folder.csv"], "no/such"),
    ],
)
def test_bad_input_exits_with_its_cause(cascade, arguments, cause):
    assert cause in cascade(*arguments, code=1).stderr


def test_bad_settings_are_named_without_the_password(cascade, variables):
    for url, cause in [
        (f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/db", "unavailable"),
        ("mysql://ann:hunter2@127.0.0.1/db", "CASCADE_DATABASE_URL"),
        ("postgresql://ann:hunter2", "CASCADE_DATABASE_URL"),
        ("postgresql://ann:a@hunter2@127.0.0.1/db", "%40"),
    ]:
        variables["CASCADE_DATABASE_URL"] = url
        error = cascade("models", code=1).stderr
        assert cause in error
        assert "hunter2" not in error
    variables["CASCADE_KEEP_DAYS"] = "many"
    assert "CASCADE_KEEP_DAYS" in cascade("models", code=1).stderr


@pytest.mark.parametrize(
    ("command", "choices"), [(["recommend"], "average|least-misery|nash"), (["keys", "create"], "read|write|admin")]
)
def test_help_lists_the_choices_and_imports_nothing_heavy(database_url, command, choices):
    arguments = [sys.executable, "-X", "importtime", "-m", "cascade", *command, "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert choices in result.stdout
    assert imported & {"click", "flask", "numba", "numpy", "polars", "sqlalchemy"} == {"click"}
