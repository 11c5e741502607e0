"""Read Parquet files, and spell typed columns as text."""

import polars as pl

from storage.files.formats.table import BOOKKEEPING, LINE, REASON, Table
from storage.files.limits import check_columns, check_rows


def read_parquet(data: bytes) -> Table:
    """Return the table in a Parquet file. A row's number stands for its line."""
    scan = pl.scan_parquet(data)
    check_rows(scan.select(pl.len()).collect().item())
    check_columns(scan.collect_schema())
    frame = scan.collect()
    binary = [column.name for column in frame if _is_binary(column)]
    columns = [column for column in frame if column.name not in (*BOOKKEEPING, *binary)]
    rows = pl.DataFrame([as_text(column) for column in columns]).with_row_index(LINE, 1)
    literals = None
    is_rejects_file = REASON in frame.columns
    if not is_rejects_file:  # whose cells were all written as text, so that their types must be inferred again
        literals = pl.DataFrame([column.is_not_null() for column in columns if _is_literal(column.dtype)])
    warnings = [f"{name} holds bytes that are not text, and is left out" for name in binary]
    return Table(rows, {"format": "parquet"}, literals, warnings)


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
