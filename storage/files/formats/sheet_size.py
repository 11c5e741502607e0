"""Measure a worksheet before it is loaded.

A workbook keeps each distinct text once, and no empty cell. Loading copies the text into every cell that uses it, and
fills in the whole rectangle of cells, so a small workbook can fill the memory.
"""

import re
from collections import Counter
from collections.abc import Sequence

_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b[^>]*>")
_SHARED_CELL = re.compile(rb""" t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
_FILLED_COLUMN = re.compile(rb""" r=["']([A-Z]+)\d+["'][^>/]*>""")
_ROW = re.compile(rb""" r=["'](\d+)["']""")
_VALUE_ENDS = (b"v>", b"is>")


def shared_text_sizes(shared_strings: bytes) -> list[int]:
    """Return the size in bytes of each text in the workbook's table of shared texts, with its markup."""
    _, *texts = _SHARED_TEXT.split(shared_strings)
    return [len(text) for text in texts]


def count_shared_bytes(sheet: bytes, sizes: Sequence[int]) -> int:
    """Return the size of the shared texts, each counted once for every cell of the sheet that uses it."""
    uses = Counter(map(int, _SHARED_CELL.findall(sheet)))
    return sum(sizes[index] * count for index, count in uses.items() if index < len(sizes))


def count_cells(sheet: bytes) -> int:
    """Return the number of cells from A1 to the last row and the last column that hold a value."""
    last_value = max(sheet.rfind(end) for end in _VALUE_ENDS)
    rows = _ROW.findall(sheet, 0, last_value)
    columns = set(_FILLED_COLUMN.findall(sheet))
    height = max(map(int, rows), default=0)
    width = max(map(_column_number, columns), default=0)
    return height * width


def _column_number(letters: bytes) -> int:
    """Return 1 for column A, and 27 for column AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
