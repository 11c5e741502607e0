"""Constant statements, run on the driver's cursor: SQLAlchemy's own execution costs more than a small query."""

import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from psycopg2.extensions import AsIs

_numbers = itertools.count()


class _Compiled(NamedTuple):
    name: str
    text: str
    constants: dict[str, Any]


def run(connection: sa.Connection, statement: sa.ClauseElement, params: dict[str, Any]) -> Any:
    """Returns the cursor."""
    return execute(connection.connection.cursor(), connection.info, connection.dialect, [statement], params)


def execute(
    cursor: Any, info: dict[Any, Any], dialect: sa.Dialect, steps: Sequence[sa.ClauseElement], params: dict[str, Any]
) -> Any:
    """`info` is the pool's notes on the cursor's connection. A statement must always be given the same parameters.

    Only PostgreSQL takes several steps. They travel together, and are one transaction even without a BEGIN.
    """
    if dialect.name == "sqlite":
        (statement,) = steps
        _, text, constants = _compiled(statement, dialect)
        return cursor.execute(text, constants | params)
    cursor.execute(b";".join(_call(cursor, info, _compiled(step, dialect), params) for step in steps))
    return cursor


def _call(cursor: Any, info: dict[Any, Any], statement: _Compiled, params: dict[str, Any]) -> bytes:
    """PostgreSQL takes longer to plan these statements than to run them, so each is prepared once."""
    name, text, constants = statement
    if name not in info:
        if not _is_direct(cursor, info):
            return bytes(cursor.mogrify(text, constants | params))
        given = [key for key in params if key in constants]
        numbered = {key: AsIs(f"${place}") for place, key in enumerate(given, 1)}
        cursor.execute(f"PREPARE {name} AS {text}", constants | numbered)
        info[name] = f"EXECUTE {name}" + (f"({', '.join(f'%({key})s' for key in given)})" if given else "")
    return bytes(cursor.mogrify(info[name], params))


def _is_direct(cursor: Any, info: dict[Any, Any]) -> bool:
    """A pooler such as PgBouncer makes up a process id. Behind one, a prepared statement may be in another session."""
    if "direct" not in info:
        cursor.execute("SELECT pg_backend_pid()")
        info["direct"] = cursor.fetchone()[0] == cursor.connection.get_backend_pid()
    return bool(info["direct"])


@lru_cache(256)
def _compiled(statement: sa.ClauseElement, dialect: sa.Dialect) -> _Compiled:
    compiled = statement.compile(dialect=dialect)
    return _Compiled(f"cascade_{next(_numbers)}", compiled.string, dict(compiled.params or {}))
