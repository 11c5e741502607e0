"""A real PostgreSQL server for the tests, from the installed binaries."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import psycopg2

from tests.support.machine import free_port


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
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)
