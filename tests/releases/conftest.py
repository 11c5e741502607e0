import gzip
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient


@pytest.fixture
def old_store(database_url, tmp_path, request):
    """Fill the test's database as a release left it, and return what was recorded with it."""

    def fill(release):
        kind = "postgres" if database_url else "sqlite"
        file = Path(__file__).with_name(f"{release}.{kind}.json.gz")
        recorded = json.loads(gzip.decompress(file.read_bytes()))
        (tmp_path / "home").mkdir()
        if database_url:
            psql = request.getfixturevalue("postgres").binaries / "psql"
            command = [psql, "--quiet", "--set=ON_ERROR_STOP=1", database_url]
            subprocess.run(command, input=recorded["sql"], text=True, check=True, stdout=subprocess.DEVNULL)
        else:
            with closing(sqlite3.connect(tmp_path / "home/cascade.db")) as connection:
                connection.execute("PRAGMA journal_mode = WAL")  # as the release set it; a dump leaves that out
                connection.executescript(recorded["sql"])
        return recorded

    return fill


@pytest.fixture
def open_api(database_url, tmp_path):
    """Open the API on the test's store. The `api` fixture would set up an empty one too early."""
    stores = []

    def open_():
        stores.append(open_store(Settings(tmp_path / "home", database_url, KEY)))
        return LocalClient(stores[-1])

    yield open_
    for store in stores:
        store.close()
