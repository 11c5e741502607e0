"""The first release kept no record of the keys that it revoked."""

import contextlib
import gzip
import sqlite3
from pathlib import Path

from service.access import keys
from storage.db.database import Database
from storage.schema import tables

RELEASE = "first-cascade"


def test_a_key_that_was_revoked_before_the_upgrade_stays_revoked(old_store, database_url, cascade, open_api, tmp_path):
    old_store(RELEASE)
    backup = tmp_path / "backup"
    backup.write_bytes(gzip.decompress(Path(__file__).with_name(f"{RELEASE}.backup.gz").read_bytes()))
    with contextlib.closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("UPDATE cascade_state SET active_version = NULL")  # so that nothing is trained again
        assert connection.execute("SELECT * FROM cascade_keys").fetchall()
    with contextlib.closing(Database(tmp_path / "home", database_url)) as db, db.write() as connection:
        connection.execute(tables.keys.delete())
        connection.execute(tables.state.update().values(keys_revision=2, active_version=None))
    cascade("migrate")
    cascade("restore", backup, "--replace")
    assert keys.listed(open_api().store) == []
