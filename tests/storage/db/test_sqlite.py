import os
import sqlite3
from contextlib import closing

import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def open_folder(tmp_path, database_url):
    """An existing folder that anyone may read, under a umask that lets anyone read new files."""
    previous = os.umask(0o022)
    (tmp_path / "open").mkdir()
    yield tmp_path / "open"
    os.umask(previous)


def data_files(home):
    return [*home.glob("cascade.db*"), *home.glob("cache"), *home.glob("cache/*.artifact")]


def test_the_files_in_an_existing_folder_are_the_owners_alone(open_folder):
    with closing(open_store(Settings(open_folder, admin_key=KEY))) as store:
        api = LocalClient(store)
        api.rate("ann", "a")
        api.train("popular")

        assert [path.stat().st_mode & 0o077 for path in data_files(open_folder)] == [0] * 5


def test_files_that_anyone_could_read_are_closed_to_others(open_folder):
    with closing(open_store(Settings(open_folder))):
        for path in data_files(open_folder):
            path.chmod(0o664)

        open_store(Settings(open_folder)).close()

        assert [path.stat().st_mode & 0o777 for path in data_files(open_folder)] == [0o660] * 3


def test_an_old_sqlite_is_named_in_a_line(cascade, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    (line,) = cascade("models", code=1).stderr.splitlines()
    assert "SQLite 3.35 or later" in line


def test_a_commit_asks_the_drive_to_empty_its_cache(store):
    with store.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
