"""A connection to PostgreSQL that runs under Cascade's own settings, whatever the database's defaults are.

A direct connection sets them once. Behind a pooler each transaction may get another session, which other programs use
too. There the settings travel with each transaction's first statement, and end with that transaction.
"""

from typing import Any

from psycopg2 import extensions

# standard_conforming_strings is left as it is: psycopg2 chooses how to quote by its value at the start.
_SETTINGS = {
    "statement_timeout": "0",
    "transaction_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "idle_session_timeout": "0",
    # A lone read gives up before its client does, which would leave it waiting there. Transactions lift this.
    "lock_timeout": "4s",
    "bytea_output": "hex",
    "extra_float_digits": "3",  # floats are sent exactly
}
_FIRST_VERSIONS = {"idle_session_timeout": 14_0000, "transaction_timeout": 17_0000}  # of PostgreSQL, that have them


class Session(extensions.connection):
    """psycopg2's connection, with what Cascade knows about it."""

    is_pooled = False
    preamble = b""  # SQL to send ahead of each transaction's first statement

    def configure(self, schema: str | None, is_pooled: bool) -> None:
        """Find out whether a pooler is in between, unless that is known, and put the settings in force."""
        self.autocommit = True
        self.is_pooled = is_pooled or self._has_made_up_process_id()
        settings = {
            name: value for name, value in _SETTINGS.items() if self.server_version >= _FIRST_VERSIONS.get(name, 0)
        }
        if schema:
            settings["search_path"] = schema  # SET takes a string for one name, and quotes it
        if self.is_pooled:
            self.preamble = self._commands("SET LOCAL", settings | {"transaction_isolation": "read committed"})
            self.cursor_factory = _PooledCursor
        else:
            # Prepared statements that take an array would be planned at each call, which doubles a posted event's time.
            settings["plan_cache_mode"] = "force_generic_plan"
            commands = self._commands("SET", settings | {"default_transaction_isolation": "read committed"})
            self.cursor().execute(commands)

    def _has_made_up_process_id(self) -> bool:
        """Return whether the process id that came with the login is not the session's, as with PgBouncer."""
        cursor = self.cursor()
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchall() != [(self.get_backend_pid(),)]

    def _commands(self, verb: str, settings: dict[str, str]) -> bytes:
        cursor = self.cursor()
        return b"".join(cursor.mogrify(f"{verb} {name} = %s;", [value]) for name, value in settings.items())


class _PooledCursor(extensions.cursor):
    """Sends the settings in the same message as a transaction's first statement, which makes them one transaction."""

    connection: Session

    def execute(self, query: Any, vars: Any = None) -> None:
        super().execute(self._with_preamble(self.mogrify(query, vars)))

    def copy_expert(self, sql: Any, file: Any, size: int = 8192) -> None:
        super().copy_expert(self._with_preamble(self.mogrify(sql)), file, size)

    def _with_preamble(self, statement: bytes) -> bytes:
        is_first = self.connection.get_transaction_status() == extensions.TRANSACTION_STATUS_IDLE
        if is_first and not statement.startswith(b"VACUUM"):  # which cannot be part of a transaction
            return self.connection.preamble + statement
        return statement
