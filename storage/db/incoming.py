"""Rows on their way in, as something to SELECT from, so that one statement merges a request or a whole file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
import sqlalchemy as sa

from storage.db import bulk
from storage.db.database import transaction
from storage.schema.tables import Id, items, ratings, users

if TYPE_CHECKING:
    import polars as pl

_CHUNK = 100_000
_LARGE = 10_000


class Incoming(NamedTuple):
    source: sa.FromClause
    params: dict[str, Any]


def shape(name: str, **columns: Any) -> sa.Table:
    """Declare the columns of one kind of incoming row."""
    listed = (sa.Column(column, kind) for column, kind in columns.items())
    return sa.Table(f"cascade_incoming_{name}", sa.MetaData(), *listed, prefixes=["TEMPORARY"])


def batch(dialect: sa.Dialect, table: sa.Table, rows: Sequence[Sequence[object]]) -> Incoming:
    """A request's rows travel as one JSON parameter: no temporary table, and no limit on parameters."""
    return Incoming(_json_rows(dialect, table), {"rows": orjson.dumps(rows, default=tuple).decode()})


@cache
def _json_rows(dialect: sa.Dialect, table: sa.Table) -> sa.FromClause:
    if dialect.name == "sqlite":
        cells = [f"json_extract(value, '$[{place}]') AS {column.name}" for place, column in enumerate(table.c)]
        source = "json_each(:rows)"
    else:
        cells = [
            f'(value ->> {place}) COLLATE "C" AS {column.name}'
            if column.type is Id
            else f"CAST(value ->> {place} AS {column.type.compile(dialect)}) AS {column.name}"
            for place, column in enumerate(table.c)
        ]
        source = "json_array_elements(CAST(:rows AS json))"
    columns = (sa.column(column.name, column.type) for column in table.c)
    return (
        sa.text(f"SELECT {', '.join(cells)} FROM {source}").bindparams(rows="[]").columns(*columns).subquery("incoming")
    )


@contextmanager
def staged(
    connection: sa.Connection, table: sa.Table, frame: "pl.DataFrame", progress: Callable[[float], None]
) -> Iterator[Incoming]:
    """A file's rows go to a temporary table first, which locks nothing that others use."""
    table.create(connection)
    try:
        with transaction(connection):
            for start in range(0, len(frame), _CHUNK):
                bulk.write(connection, table, frame.slice(start, _CHUNK))
                progress(start / len(frame))
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(f"ANALYZE {table.name}")
        yield Incoming(table, {})
        if len(frame) >= _LARGE:
            bulk.settle(connection, users, items, ratings)
    finally:
        connection.invalidate()  # the table goes with its connection
