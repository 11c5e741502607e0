"""Parquet files."""

import polars as pl

from storage.files.formats.table import BOOKKEEPING, LINE, REASON, Table
from storage.files.limits import check_columns, check_rows


def read_parquet(data: bytes) -> Table:
    scan = pl.scan_parquet(data)
    check_rows(scan.select(pl.len()).collect().item())
    check_columns(scan.collect_schema())
    frame = scan.collect()
    binary = [column.name for column in frame if _is_binary(column)]
    columns = [column for column in frame if column.name not in (*BOOKKEEPING, *binary)]
    rows = pl.DataFrame([as_text(column) for column in columns]).with_row_index(LINE, 1)
    literals = pl.DataFrame([column.is_not_null() for column in columns if _is_literal(column.dtype)])
    warnings = [f"{name} holds bytes that are not text, and is left out" for name in binary]
    return Table(rows, {"format": "parquet"}, None if REASON in frame.columns else literals, warnings)


def _is_binary(column: pl.Series) -> bool:
    """Some writers store text as bytes, so the type does not tell."""
    try:
        return column.dtype == pl.Binary and column.cast(pl.String).null_count() > column.null_count()
    except pl.exceptions.PolarsError:
        return True


def _is_literal(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype.is_nested() or dtype == pl.Boolean


def as_text(column: pl.Series) -> pl.Series:
    """Lists and structs become JSON, and times ISO 8601."""
    if column.dtype.is_nested():
        wrapped = column.to_frame("v").to_struct().struct.json_encode()
        return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None).alias(column.name)
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if column.dtype.is_temporal():
        return column.dt.to_string()
    return column.cast(pl.String)
