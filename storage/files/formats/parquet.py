"""Read Parquet files, and spell typed columns as text."""

import polars as pl

from storage.files.formats.table import BOOKKEEPING, LINE, REASON, Table
from storage.files.limits import check_cells, check_columns, check_rows, check_size

_FIRST_BATCH_ROWS = 16
_MAX_BATCH_ROWS = 250_000


def read_parquet(data: bytes, file_size: int) -> Table:
    """Return the table in a Parquet file. A row's number stands for its line."""
    frame = _read_within_limits(data, file_size)
    binary = [column.name for column in frame if _is_binary(column)]
    columns = [column for column in frame if column.name not in (*BOOKKEEPING, *binary)]
    rows = pl.DataFrame([as_text(column) for column in columns]).with_row_index(LINE, 1)
    literals = None
    is_rejects_file = REASON in frame.columns
    if not is_rejects_file:  # whose cells were all written as text, so that their types must be inferred again
        literals = pl.DataFrame([column.is_not_null() for column in columns if _is_literal(column.dtype)])
    warnings = [f"{name} holds bytes that are not text, and is left out" for name in binary]
    return Table(rows, {"format": "parquet"}, literals, warnings, is_rejects_file)


def _read_within_limits(data: bytes, file_size: int) -> pl.DataFrame:
    """Read the rows in batches, and refuse the file as soon as they have expanded too far.

    A row may be of any size, so the batches start small, and none is longer than all before it.
    """
    scan = pl.scan_parquet(data)
    schema = scan.collect_schema()
    height = scan.select(pl.len()).collect().item()
    check_rows(height)
    check_columns(schema)
    check_cells(height * len(schema), file_size)

    batches = [pl.DataFrame(schema=schema)]
    start = 0
    size = 0
    while start < height:
        length = min(max(start, _FIRST_BATCH_ROWS), _MAX_BATCH_ROWS)
        batch = scan.slice(start, length).collect()
        size += sum(_unpacked_size(column) for column in batch)
        check_size(size, file_size)
        batches.append(batch)
        start += length
    return pl.concat(batches, rechunk=False)


def _unpacked_size(column: pl.Series) -> int:
    """Return a column's size in bytes once each cell has its own copy of its text, without making those copies."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return _unpacked_size(column.explode())
    if isinstance(column.dtype, pl.Struct):
        return sum(len(member.name) * len(member) + _unpacked_size(member) for member in column.struct.unnest())
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        sizes = column.cat.len_bytes()
    elif column.dtype in (pl.String, pl.Binary):
        sizes = column.cast(pl.Binary).bin.size()
    else:
        return len(column) + int(column.estimated_size())
    return len(column) + int(sizes.cast(pl.Int64).sum())


def _is_binary(column: pl.Series) -> bool:
    """Return whether a column holds bytes that are not text. Its type does not tell: some writers store text so."""
    if column.dtype != pl.Binary:
        return False
    try:
        text = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        return True
    return text.null_count() > column.null_count()


def _is_literal(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype.is_nested() or dtype == pl.Boolean


def as_text(column: pl.Series) -> pl.Series:
    """Return a column as text. Lists and structs become JSON, and times ISO 8601."""
    if column.dtype.is_nested():
        # Polars encodes only structs as JSON, so each value is wrapped in one and unwrapped again.
        wrapped = column.to_frame("v").to_struct().struct.json_encode()
        unwrapped = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
        return unwrapped.replace("null", None).alias(column.name)
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if column.dtype.is_temporal():
        return column.dt.to_string()
    return column.cast(pl.String)
