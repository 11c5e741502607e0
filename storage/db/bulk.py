"""Move many rows between tables and data frames, in bounded memory. On PostgreSQL they go by COPY."""

import io
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import psycopg2.errors
import sqlalchemy as sa

from storage.db.database import Query

if TYPE_CHECKING:
    import polars as pl

FRAME_ROWS = 50_000
_VALUES_PER_INSERT = 2000  # SQLite inserts fastest at about this size


def read(connection: sa.Connection, query: Query, size: int = FRAME_ROWS) -> Iterator["pl.DataFrame"]:
    """Yield the query's rows in frames of about `size` rows. Values come as they are stored: JSON stays text."""
    types = {column.name: _stored_type(column.type) for column in query.selected_columns}
    sql = query.compile(connection, compile_kwargs={"literal_binds": True}).string
    cursor = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        yield from _read_sqlite(cursor, sql, types, size)
    else:
        yield from _read_postgres(cursor, sql, types, size)


def write(connection: sa.Connection, table: sa.Table, frame: "pl.DataFrame") -> None:
    """Insert the frame's rows. It must have every column of the table."""
    frame = frame.select(column.name for column in table.c)
    quote = connection.dialect.identifier_preparer.quote
    columns = ", ".join(quote(name) for name in frame.columns)
    target = f"{table.name} ({columns})"
    cursor = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        _write_sqlite(cursor, target, frame)
    else:
        _write_postgres(cursor, target, frame)


def vacuum(connection: sa.Connection, *tables: sa.Table) -> None:
    """Tidy the tables after a large write. PostgreSQL would otherwise keep its old plans, and tidy while serving."""
    if connection.dialect.name == "postgresql":
        names = ", ".join(table.name for table in tables)
        try:
            connection.exec_driver_sql(f"VACUUM (ANALYZE, SKIP_LOCKED) {names}")
        except sa.exc.OperationalError as error:
            # Behind a pooler the database's statement_timeout holds for VACUUM. Autovacuum then finishes the work.
            if not isinstance(error.orig, psycopg2.errors.QueryCanceled):
                raise


def _stored_type(column_type: sa.types.TypeEngine[Any]) -> type:
    if isinstance(column_type, sa.TypeDecorator):
        return column_type.impl_instance.python_type
    return column_type.python_type


def _read_sqlite(cursor: Any, sql: str, types: dict[str, type], size: int) -> Iterator["pl.DataFrame"]:
    import polars as pl

    cursor.execute(sql)
    while rows := cursor.fetchmany(size):
        yield pl.DataFrame(rows, types, orient="row", strict=False)  # not strict, as SQLite's booleans are numbers


def _read_postgres(cursor: Any, sql: str, types: dict[str, type], size: int) -> Iterator["pl.DataFrame"]:
    import polars as pl

    # COPY writes a boolean as t or f, and bytes as \x and hexadecimal digits.
    booleans = [name for name, kind in types.items() if kind is bool]
    binaries = [name for name, kind in types.items() if kind is bytes]
    written_types = types | dict.fromkeys(booleans + binaries, str)
    with tempfile.TemporaryFile() as file:
        cursor.copy_expert(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)", file)
        file.seek(0)
        rows = pl.scan_csv(file, schema=pl.Schema(written_types))
        rows = rows.with_columns(pl.col(name) == "t" for name in booleans)
        rows = rows.with_columns(pl.col(name).str.slice(2).str.decode("hex") for name in binaries)
        for frame in rows.collect_batches(chunk_size=size):
            if not frame.is_empty():
                yield frame


def _write_sqlite(cursor: Any, target: str, frame: "pl.DataFrame") -> None:
    width = frame.width
    values: list[Any] = [None] * (len(frame) * width)  # row after row
    for position, column in enumerate(frame.iter_columns()):
        values[position::width] = _to_list(column)

    row_placeholder = "(" + ",".join(["?"] * width) + ")"
    rows_per_insert = _VALUES_PER_INSERT // width
    for start in range(0, len(frame), rows_per_insert):
        end = min(start + rows_per_insert, len(frame))
        placeholders = ",".join([row_placeholder] * (end - start))
        cursor.execute(f"INSERT INTO {target} VALUES {placeholders}", values[start * width : end * width])


def _to_list(column: "pl.Series") -> list[Any]:
    """Return the column's values. An enum's rows share their strings, which takes a third of the time."""
    import polars as pl

    if not isinstance(column.dtype, pl.Enum) or column.has_nulls():
        return column.to_list()
    texts = column.dtype.categories.to_numpy()
    return texts[column.to_physical().to_numpy()].tolist()


def _write_postgres(cursor: Any, target: str, frame: "pl.DataFrame") -> None:
    import polars as pl

    for name, kind in frame.schema.items():
        if kind == pl.Binary:
            hexadecimal = "\\x" + pl.col(name).bin.encode("hex")
            frame = frame.with_columns(hexadecimal.alias(name))
    csv = io.BytesIO()
    frame.write_csv(csv, include_header=False, quote_style="non_numeric")  # COPY takes unquoted empty text for null
    csv.seek(0)
    cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", csv)
