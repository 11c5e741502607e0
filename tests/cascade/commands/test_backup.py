import pytest
import sqlalchemy as sa

from service.access import keys
from service.settings import Settings
from service.store import open_store
from storage.schema import tables
from tests.support import planted
from tests.support.clients import KEY, LocalClient


def contents(store):
    """Return every table's rows, less the two counters that a restore moves on."""
    found = {}
    with store.snapshot() as connection:
        for table in tables.metadata.sorted_tables:
            rows = connection.execute(sa.select(table).order_by(*table.primary_key))
            found[table.name] = [row._asdict() for row in rows]
    (state,) = found["cascade_state"]
    del state["generation"]
    del state["keys_revision"]
    return found


@pytest.mark.parametrize("onto", ["sqlite", "postgres"])
def test_a_restore_makes_a_running_store_equal_to_the_source(api, cascade, variables, tmp_path, request, onto):
    planted.load(api)
    api.rate('a "quoted",\r\n\\. id', "\\N", 3.3)
    api.ok("DELETE", "/users/jazz-fan-1")
    api.train("trending")
    api.ok("POST", "/admin/retrain")
    key = keys.create(api.store, "read")["key"]
    cascade("backup", tmp_path / "backup")

    url = request.getfixturevalue("postgres").new_database() if onto == "postgres" else None
    target = LocalClient(open_store(Settings(tmp_path / "target", url, KEY)))
    target.rate("ann", "only-here")
    target.train("popular")
    old_key = keys.create(target.store, "read")["key"]
    assert target.call("GET", "/users/bob/recommendations", key=old_key).body["items"]
    variables.update(CASCADE_HOME=str(tmp_path / "target"), CASCADE_DATABASE_URL=url or "")
    assert "--replace" in cascade("restore", tmp_path / "backup", code=1).stderr
    cascade("restore", tmp_path / "backup", "--replace")

    assert contents(target.store) == contents(api.store)
    assert target.call("GET", "/users/bob/recommendations", key=key).body == api.answer("bob")
    assert target.call("GET", "/items", key=old_key).status == 401
    assert target.train("popular")["version"] == 2
    target.store.close()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_file_that_is_no_whole_backup_changes_nothing(api, cascade, tmp_path):
    planted.load(api)
    before = contents(api.store)
    file = tmp_path / "backup"
    cascade("backup", file)
    cut_off = file.read_bytes()[:20_000]
    csv_file = b"user_id,item_id\n" * 99
    for damaged in (cut_off, csv_file, b""):
        file.write_bytes(damaged)
        assert "not a backup" in cascade("restore", file, "--replace", code=1).stderr
    assert "the store itself" in cascade("backup", api.store.file, code=1).stderr
    assert contents(api.store) == before
