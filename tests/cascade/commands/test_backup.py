import pytest
import sqlalchemy as sa

from service.access import keys, sessions
from service.data import backups
from service.settings import Settings
from service.store import open_store
from storage.operations import jobs
from storage.schema import tables
from tests.support import planted
from tests.support.clients import KEY, LocalClient


def contents(store):
    """Return every table's rows, less the keys and the two counters that a restore moves on."""
    found = {}
    with store.snapshot() as connection:
        for table in tables.metadata.sorted_tables:
            rows = connection.execute(sa.select(table).order_by(*table.primary_key))
            found[table.name] = [row._asdict() for row in rows]
    del found["cascade_keys"]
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
    assert target.call("GET", "/users/bob/recommendations", key=key).body.items() > api.answer("bob").items()
    assert target.call("GET", "/items", key=old_key).status == 200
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


def test_a_restore_leaves_access_as_it_is(api, store, cascade, tmp_path):
    kept = keys.create(store, "read")
    revoked = keys.create(store, "read")
    signed_out = sessions.sign_in(store, KEY)
    cascade("backup", tmp_path / "backup")
    keys.revoke(store, revoked["key_id"])
    sessions.sign_out(store, signed_out)
    newer = keys.create(store, "admin")
    signed_in = sessions.sign_in(store, newer["key"])
    before = keys.listed(store)

    cascade("restore", tmp_path / "backup")
    assert [api.call("GET", "/items", key=key["key"]).status for key in (kept, revoked, newer)] == [200, 401, 200]
    assert keys.listed(store) == before
    assert sessions.is_open(store, signed_in)
    assert not sessions.is_open(store, signed_out)
    assert keys.create(store, "read")["key_id"] > newer["key_id"]


def test_a_restore_brings_the_keys_and_the_revocations_of_another_store(api, store, cascade, tmp_path):
    first = keys.create(store, "admin")
    other = open_store(Settings(tmp_path / "other"))
    kept = keys.create(other, "read")
    revoked = keys.create(other, "read")
    backups.create(other, tmp_path / "early", lambda share, stage: None)
    keys.revoke(other, revoked["key_id"])
    backups.create(other, tmp_path / "late", lambda share, stage: None)
    other.close()

    for backup, status in (("early", 200), ("late", 401), ("early", 401)):
        cascade("restore", tmp_path / backup)
        statuses = [api.call("GET", "/items", key=key["key"]).status for key in (first, kept, revoked)]
        assert statuses == [200, 200, status]
    assert keys.create(store, "read")["key_id"] > 2


def test_an_interrupted_restore_leaves_a_store_that_goes_on_numbering(api, store, cascade, tmp_path):
    api.train("popular")
    cascade("backup", tmp_path / "backup")
    api.train("popular")
    job_id = api.ok("POST", "/admin/retrain")["job_id"]
    keys.create(store, "read")
    before = contents(store)

    def interrupt(share, stage):
        if share == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        backups.restore(store, tmp_path / "backup", True, interrupt)
    assert contents(store) == before
    assert api.train("popular")["version"] > 2
    assert api.ok("POST", "/admin/retrain", {"method": "trending"})["job_id"] > job_id
    assert keys.create(store, "read")["key_id"] > 1


def test_a_restore_ends_every_claim_and_revives_no_cancelled_job(api, store, cascade, tmp_path):
    api.ok("POST", "/admin/retrain", {"method": "popular"})
    cancelled = api.ok("POST", "/admin/retrain", {"method": "trending"})["job_id"]
    with store.write() as connection:
        claim = jobs.claim(connection, "train", silent_since=1)
    cascade("backup", tmp_path / "backup")
    api.ok("POST", f"/admin/jobs/{cancelled}/cancel")
    cascade("restore", tmp_path / "backup")
    with store.write() as connection:
        assert jobs.claim(connection, "train", silent_since=1).job_id == claim.job_id
        assert not jobs.update(connection, claim, progress=0.5)
    assert api.ok("GET", f"/admin/jobs/{cancelled}")["status"] == "cancelled"
