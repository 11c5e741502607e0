"""The limits on a file's size, rows and columns."""

from collections.abc import Collection

from cascade_errors import InvalidError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 100_000_000
MAX_COLUMNS = 5_000
# Real tables shrink 3 to 30 times; a file made to fill the memory, 1,000 times.
MAX_EXPANSION = 200
FREE_EXPANSION = 64 * 2**20  # any file may expand to this size
CELL_BYTES = 8  # what a cell counts for, since even an empty one takes memory

_EXPANDS = f"the file expands past {FREE_EXPANSION // 2**20} MiB and {MAX_EXPANSION} times its size"


def check_size(size: int, packed_size: int | None = None) -> None:
    """Refuse a file of too many bytes, or one that has expanded too far from its packed size."""
    if size > MAX_BYTES:
        raise InvalidError(f"the file holds more than {MAX_BYTES // 2**30} GiB; import it in parts")
    if packed_size is not None and size > _room(packed_size):
        raise InvalidError(f"{_EXPANDS}; if it is sound, import it as plain CSV")


def check_cells(cells: int, file_size: int) -> None:
    """Refuse a table of far more cells than a file of its size can fill."""
    if cells * CELL_BYTES > _room(file_size):
        raise InvalidError(f"{_EXPANDS}, to {cells:,} cells; leave out unused columns, or import it in parts")


def _room(file_size: int) -> int:
    return max(FREE_EXPANSION, MAX_EXPANSION * file_size)


def check_rows(rows: int) -> None:
    """Refuse a file of too many rows."""
    if rows > MAX_ROWS:
        raise InvalidError(f"the file has more than {MAX_ROWS:,} rows; import it in parts")


def check_columns(names: Collection[str]) -> None:
    """Refuse too many columns, or a name that Polars would take for a pattern."""
    if len(names) > MAX_COLUMNS:
        raise InvalidError(f"the file has more than {MAX_COLUMNS:,} columns")
    for name in names:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise InvalidError(f"a column cannot be called {name!r}; rename it")
