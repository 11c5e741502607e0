"""A real PostgreSQL server for the tests, and a pooler in front of it, from the installed binaries."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2

from tests.support.machine import eventually, free_port, require

_PGBOUNCER_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port} user=cascade

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


def find_binaries():
    """Return the folder of the server's programs, or None. Debian, Red Hat and Homebrew keep it off the PATH."""
    patterns = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
    folders = [os.environ["PATH"]]
    for pattern in patterns:
        newest_first = sorted(Path("/").glob(pattern), reverse=True)
        folders.extend(str(folder) for folder in newest_first)
    initdb = shutil.which("initdb", path=os.pathsep.join(folders))
    if initdb is None:
        return None
    return Path(initdb).resolve().parent


class Postgres:
    """A server in a temporary folder, on a free port. It accepts any password and never waits for the disk."""

    PASSWORD = "not-for-logs"

    def __init__(self, binaries):
        self.binaries = binaries
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="cascade-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username=cascade", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.binaries / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def remove(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://cascade:{self.PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Create an empty database, and return its URL."""
        name = f"test_{uuid.uuid4().hex}"
        sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def new_role(self):
        """Create a role that can log in and has no grants, and return its name."""
        name = f"role_{uuid.uuid4().hex}"
        sql(self.url("postgres"), f"CREATE ROLE {name} LOGIN")
        return name

    @contextmanager
    def pooler(self, url):
        """Yield the URL of a database behind PgBouncer, which hands each transaction to the next of its sessions."""
        program = require(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "PgBouncer")
        port = free_port()
        settings = self.folder / "pgbouncer.ini"
        settings.write_text(_PGBOUNCER_SETTINGS.format(server_port=self.port, port=port))
        with subprocess.Popen([program, "--quiet", settings], user=self.user) as pooler:
            try:
                eventually(lambda: _is_listening(port), 10)
                pooled_url = url.replace(f":{self.port}/", f":{port}/")
                _start_two_sessions(pooled_url)
                yield pooled_url
            finally:
                pooler.terminate()


def sql(url, command):
    """Run SQL on a connection of its own, and return its rows, if it has any."""
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(command)
        return cursor.fetchall() if cursor.description else None


def database_name(url):
    return url.rpartition("/")[2]


def as_role(url, role):
    """Return the URL with another user."""
    return url.replace("//cascade:", f"//{role}:")


def set_defaults(url, **settings):
    """Change the settings that the database's new sessions start with."""
    commands = [f"ALTER DATABASE {database_name(url)} SET {name} = '{value}'" for name, value in settings.items()]
    sql(url.replace(database_name(url), "postgres"), ";".join(commands))


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _start_two_sessions(pooled_url):
    with closing(psycopg2.connect(pooled_url)) as first, closing(psycopg2.connect(pooled_url)) as second:
        first.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        second.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        first.commit()
        second.commit()
