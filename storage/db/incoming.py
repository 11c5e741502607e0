"""Rows on their way in, as something to SELECT from, so that one statement merges a request or a whole file."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
import sqlalchemy as sa

from storage.db import bulk
from storage.db.database import Database, transaction, writing
from storage.schema.history_tables import events, ratings
from storage.schema.tables import Id, items, users

if TYPE_CHECKING:
    import polars as pl

_ROWS_PER_WRITE = 100_000
_VACUUM_FROM_ROWS = 10_000


class Incoming(NamedTuple):
    """Rows to select from, and the parameters that a statement which does so must be given."""

    source: sa.FromClause
    params: dict[str, Any]


def declare(name: str, **column_types: Any) -> sa.Table:
    """Return a temporary table that describes one kind of incoming row. Only `staged` creates it."""
    columns = [sa.Column(column, kind) for column, kind in column_types.items()]
    return sa.Table(f"cascade_incoming_{name}", sa.MetaData(), *columns, prefixes=["TEMPORARY"])


def batch(dialect: sa.Dialect, table: sa.Table, rows: Sequence[Sequence[object]]) -> Incoming:
    """Return a request's rows as one JSON parameter, which needs no temporary table and fits any number of rows."""
    as_json = orjson.dumps(rows, default=tuple).decode()  # orjson does not take a named tuple for a tuple
    return Incoming(_json_rows(dialect, table), {"rows": as_json})


def is_among(
    dialect: sa.Dialect, column: sa.ColumnElement[str], values: Collection[str]
) -> tuple[sa.ColumnElement[bool], dict[str, Any]]:
    """Return the condition that a column has one of these values, and the parameters that it needs.

    Unlike a plain IN, it takes any number of values. SQLite binds thousands of named parameters in quadratic time.
    """
    return is_listed(dialect, column, "among"), {"among": listed(dialect, values)}


def ids_among(connection: sa.Connection, query: sa.Select[Any], ids: Collection[str]) -> set[str]:
    """Return those of these ids that the query has in its column `id`."""
    column = query.selected_columns.id
    is_wanted, params = is_among(connection.dialect, column, ids)
    return set(connection.scalars(query.with_only_columns(column).where(is_wanted), params))


def is_listed(dialect: sa.Dialect, column: sa.ColumnElement[str], name: str) -> sa.ColumnElement[bool]:
    """Return the condition of `is_among`, for a statement that is built once. `listed` makes the parameter `name`."""
    if dialect.name == "sqlite":
        values = sa.text(f"SELECT value FROM json_each(:{name})").bindparams(**{name: "[]"}).columns(value=sa.Text)
        return column.in_(values)
    return column == sa.any_(sa.bindparam(name, [], type_=sa.ARRAY(sa.Text)))


def listed(dialect: sa.Dialect, values: Collection[str]) -> Any:
    """Return the values as one parameter."""
    return orjson.dumps(list(values)).decode() if dialect.name == "sqlite" else list(values)


@contextmanager
def staged(
    db: Database, table: sa.Table, frame: "pl.DataFrame", progress: Callable[[float], None]
) -> Iterator[tuple[sa.Connection, Incoming]]:
    """Put a file's rows in a temporary table, and lend a connection in the write transaction that is to merge them.

    Staging locks nothing that others use. `progress` is told the share that is staged, and 1 before the merge.
    """
    stage = _stage_on_postgres if db.is_postgres else _stage_on_sqlite
    with stage(db, table, frame, progress) as connection:
        yield connection, Incoming(table, {})
    if len(frame) >= _VACUUM_FROM_ROWS:
        with db.connect() as connection:
            bulk.vacuum(connection, users, items, ratings, events)


@contextmanager
def _stage_on_postgres(
    db: Database, table: sa.Table, frame: "pl.DataFrame", progress: Callable[[float], None]
) -> Iterator[sa.Connection]:
    # The table lives within the one transaction, as a pooler may give the next one another session.
    with db.write() as connection:
        _fill(connection, table, frame, progress)
        connection.exec_driver_sql(f"ANALYZE {table.name}")
        yield connection
        table.drop(connection)


@contextmanager
def _stage_on_sqlite(
    db: Database, table: sa.Table, frame: "pl.DataFrame", progress: Callable[[float], None]
) -> Iterator[sa.Connection]:
    # The table is filled in a transaction of its own, which does not take the store's one write lock.
    with db.connect() as connection:
        try:
            with transaction(connection):
                _fill(connection, table, frame, progress)
            with writing(connection):
                yield connection
        finally:
            connection.invalidate()  # the table goes with its connection


def _fill(connection: sa.Connection, table: sa.Table, frame: "pl.DataFrame", progress: Callable[[float], None]) -> None:
    table.create(connection)
    for start in range(0, len(frame), _ROWS_PER_WRITE):
        progress(start / len(frame))
        bulk.write(connection, table, frame.slice(start, _ROWS_PER_WRITE))
    progress(1)


@cache
def _json_rows(dialect: sa.Dialect, table: sa.Table) -> sa.FromClause:
    """Return a subquery that reads the parameter `rows`, a JSON array of arrays, as the table's columns."""
    elements = "json_each(:rows)" if dialect.name == "sqlite" else "json_array_elements(CAST(:rows AS json))"
    cells = [f"{_json_cell(dialect, position, column)} AS {column.name}" for position, column in enumerate(table.c)]
    query = sa.text(f"SELECT {', '.join(cells)} FROM {elements}").bindparams(rows="[]")
    columns = [sa.column(column.name, column.type) for column in table.c]
    return query.columns(*columns).subquery("incoming")


def _json_cell(dialect: sa.Dialect, position: int, column: sa.Column[Any]) -> str:
    if dialect.name == "sqlite":
        return f"json_extract(value, '$[{position}]')"
    if column.type is Id:
        return f'(value ->> {position}) COLLATE "C"'
    return f"CAST(value ->> {position} AS {column.type.compile(dialect)})"
