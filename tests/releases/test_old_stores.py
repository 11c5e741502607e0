"""What any release stored opens whole in this one."""

import gzip
import json
from pathlib import Path

import pytest

from service.experiments import schedules
from storage.values import timestamps
from tests.support.experiments import run_queued

FOLDER = Path(__file__).parent
RELEASES = sorted(file.name.removesuffix(".sqlite.json.gz") for file in FOLDER.glob("*.sqlite.json.gz"))
BACKUPS = sorted(file.name.removesuffix(".backup.gz") for file in FOLDER.glob("*.backup.gz"))


def as_far_as(then, now):
    """`now`, without the fields that replies have gained since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_far_as(then[name], value) for name, value in now.items() if name in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def assert_whole_and_retrained(api, recorded):
    replies = dict(recorded["replies"])
    old_versions = replies.pop("/admin/models")["items"]
    for url, then in replies.items():
        assert as_far_as(then, api.ok("GET", url)) == then, url
    assert api.rate("gone", "0", timestamp=1_700_000_000)["skipped"] == 1

    retrained, *kept = api.ok("GET", "/admin/models")["items"]
    assert as_far_as(old_versions, kept) == [version | {"active": False} for version in old_versions]
    was_active = next(version for version in old_versions if version["active"])
    for name in ("active", "held", "method", "params", "seed"):
        assert retrained[name] == was_active[name]

    answer = api.answer("stranger", n=1000)
    assert answer["model_version"] == retrained["version"]
    shown = {item["item_id"] for item in replies["/items"]["items"] if not item["hidden"]}
    assert {item["item_id"] for item in answer["items"]} == shown

    old_values = [pair for item in replies["/items"]["items"] for pair in item["attributes"].items()]
    name, number = next((name, value) for name, value in old_values if type(value) is int)
    assert api.ok("PUT", "/items/new", {"attributes": {name: str(number)}})["attributes"] == {name: number}


@pytest.mark.parametrize("release", RELEASES)
def test_an_old_store_opens_whole(release, old_store, cascade, open_api):
    recorded = old_store(release)
    cascade("migrate")
    api = open_api()
    assert_whole_and_retrained(api, recorded)
    assert api.call("GET", "/items", key=recorded["key"]).status == 200
    assert json.loads(cascade("migrate", "--json").stdout)["retrained_version"] is None


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("release", RELEASES)
def test_an_old_schedule_still_runs(release, old_store, open_api, monkeypatch):
    old_store(release)
    api = open_api()
    (schedule,) = api.ok("GET", "/admin/schedules")["items"]
    due_at = timestamps.parse_timestamp(schedule["next_at"], future=True)
    monkeypatch.setattr(timestamps, "now", lambda: due_at)
    schedules.start_due(api.store)
    run_queued(api)
    newest, *older = api.ok("GET", "/admin/experiments")["items"]
    assert newest["status"] == "succeeded"
    assert newest["schedule_id"] == schedule["schedule_id"]
    assert newest["created_at"] == schedule["next_at"]
    assert {experiment["repeats"] for experiment in (newest, *older)} == {False}


@pytest.mark.parametrize("release", BACKUPS)
def test_an_old_backup_is_restored_whole(release, api, cascade, tmp_path):
    backup = tmp_path / "backup"
    backup.write_bytes(gzip.decompress((FOLDER / f"{release}.backup.gz").read_bytes()))
    recorded = json.loads(gzip.decompress((FOLDER / f"{release}.sqlite.json.gz").read_bytes()))
    cascade("restore", backup)
    assert_whole_and_retrained(api, recorded)
