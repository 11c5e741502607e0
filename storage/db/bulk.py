"""Many rows to and from data frames, in bounded memory: by COPY on PostgreSQL."""

import io
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

if TYPE_CHECKING:
    import polars as pl

_VARIABLES = 2000  # in one statement; SQLite inserts fastest at about this size


def read(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], size: int = 50_000) -> Iterator["pl.DataFrame"]:
    """Values come as they are stored: JSON stays text."""
    import polars as pl

    schema = {column.name: getattr(column.type, "impl", column.type).python_type for column in query.selected_columns}
    text, cursor = (
        query.compile(connection, compile_kwargs={"literal_binds": True}).string,
        connection.connection.cursor(),
    )
    if connection.dialect.name == "sqlite":
        cursor.execute(text)
        while rows := cursor.fetchmany(size):
            yield pl.DataFrame(rows, schema, orient="row", strict=False)  # its booleans are numbers
        return
    spelled = {bool: lambda column: column == "t", bytes: lambda column: column.str.slice(2).str.decode("hex")}
    as_written = {name: str if kind in spelled else kind for name, kind in schema.items()}
    with tempfile.TemporaryFile() as file:
        cursor.copy_expert(f"COPY ({text}) TO STDOUT (FORMAT csv, HEADER)", file)
        file.seek(0)
        parsed = pl.scan_csv(file, schema=pl.Schema(as_written))
        parsed = parsed.with_columns(spelled[kind](pl.col(name)) for name, kind in schema.items() if kind in spelled)
        yield from (frame for frame in parsed.collect_batches(chunk_size=size) if len(frame))


def settle(connection: sa.Connection, *tables: sa.Table) -> None:
    """After a large write. PostgreSQL's prepared plans date from before it, and it would tidy up while serving."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"VACUUM (ANALYZE, SKIP_LOCKED) {', '.join(table.name for table in tables)}")


def write(connection: sa.Connection, table: sa.Table, frame: "pl.DataFrame") -> None:
    import polars as pl

    frame, cursor = frame.select(column.name for column in table.c), connection.connection.cursor()
    target = f"{table.name} ({', '.join(map(connection.dialect.identifier_preparer.quote, frame.columns))})"
    if connection.dialect.name == "sqlite":
        values: list[Any] = [None] * (len(frame) * frame.width)
        for place, column in enumerate(frame):
            values[place :: frame.width] = column.to_list()
        row, step = f"({','.join('?' * frame.width)})", _VARIABLES // frame.width * frame.width
        for start in range(0, len(values), step):
            some = values[start : start + step]
            cursor.execute(f"INSERT INTO {target} VALUES {','.join([row] * (len(some) // frame.width))}", some)
        return
    text = io.BytesIO()
    binary = (
        ("\\x" + pl.col(name).bin.encode("hex")).alias(name) for name, kind in frame.schema.items() if kind == pl.Binary
    )
    frame.with_columns(binary).write_csv(text, include_header=False, quote_style="non_numeric")
    text.seek(0)
    cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", text)
