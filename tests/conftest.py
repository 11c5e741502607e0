import os

import pytest
from click.testing import CliRunner

from cascade.main import cli
from service.settings import Settings
from service.store import open_store
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import KEY, LocalClient, Server
from tests.support.clock import Clock
from tests.support.machine import require
from tests.support.postgres import Postgres, find_binaries


@pytest.fixture(autouse=True, scope="session")
def _no_real_store():
    """A developer's own settings must not point a test at their data."""
    for name in [name for name in os.environ if name.startswith("CASCADE_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    server = Postgres(require(find_binaries(), "PostgreSQL"))
    server.start()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Every test that uses a store runs on both databases, unless it parametrises this indirectly."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None


@pytest.fixture
def variables(tmp_path, database_url):
    return {
        "CASCADE_HOME": str(tmp_path / "home"),
        "CASCADE_DATABASE_URL": database_url or "",
        "CASCADE_ADMIN_KEY": KEY,
    }


@pytest.fixture
def store(tmp_path, database_url):
    opened = open_store(Settings(tmp_path / "home", database_url, KEY))
    yield opened
    opened.close()


@pytest.fixture
def api(store):
    return LocalClient(store)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timestamps, "now", clock.now)
    return clock


@pytest.fixture
def trained(api):
    planted.load(api).train()
    return api


@pytest.fixture
def cascade(variables):
    """Run a command on the test's store."""

    def run(*arguments, stdin=None, code=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, variables, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def serve(variables, tmp_path):
    """Start `cascade serve` on the test's store."""
    servers = []

    def start(*options, wait=True, **settings):
        servers.append(Server(os.environ | variables | settings, tmp_path / f"serve-{len(servers)}.log", *options))
        return servers[-1].wait_until_ready() if wait else servers[-1]

    yield start
    for server in servers:
        server.kill()
