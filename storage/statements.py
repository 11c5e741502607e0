"""Constant statements, run on the driver's cursor: SQLAlchemy's own execution costs more than a small query."""

import itertools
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
    return execute(connection.connection.cursor(), connection.info, connection.dialect, statement, params)


def execute(
    cursor: Any, info: dict[Any, Any], dialect: sa.Dialect, statement: sa.ClauseElement, params: dict[str, Any]
) -> Any:
    """`info` is the pool's notes on the cursor's connection. A statement always takes the same parameters."""
    name, text, constants = _compiled(statement, dialect)
    if dialect.name == "sqlite" or not _is_direct(cursor, info):
        cursor.execute(text, constants | params)
        return cursor
    if name not in info:  # PostgreSQL takes longer to plan these statements than to run them
        numbered = {key: AsIs(f"${place}") for place, key in enumerate(params, 1)}
        cursor.execute(f"PREPARE {name} AS {text}", constants | numbered)
        info[name] = f"EXECUTE {name}" + (f"({', '.join(f'%({key})s' for key in params)})" if params else "")
    cursor.execute(info[name], params)
    return cursor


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
