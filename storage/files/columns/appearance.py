"""Judge from a column's cells whether it may hold ratings, counts or event names, whatever its header says."""

import re

import polars as pl

from storage.files.columns.events import EventNames, event_key
from storage.files.columns.fields import name_key
from storage.files.columns.times import look_like_times
from storage.files.formats.table import Table

_SAMPLE_ROWS = 10_000
_MAX_EVENT_NAMES = 50
_MIN_REPEATS = 5  # fewer may agree by chance

# A column with one of these names may hold dislikes as well as likes.
_VERDICT_HEADERS = {"like", "liked", "vote", "thumb", "thumbs", "label", "recommended", "feedback"}
_EVENT_HEADER = re.compile(
    r"(?:user)?(?:event|action|activity|behaviou?r|interaction|engagement|feedback|reaction|signal)s?"
    r"(?:type|name|kind|code)?|type|kind|verb"
)
# Words that name an event, though they do not tell which type it is.
_EVENT_WORD = re.compile(
    r"(?:un)?(?:like|star|read|share|follow|save|bookmark|comment|download|subscribe|love|hate|hide|open|visit)"
    r"(?:r?e?d|s)?|search|checkout|refund|return|notinterested"
)
# How a header ends whose numbers are neither ratings nor counts.
_OTHER_NUMBERS_HEADER = re.compile(
    r"(?:id|code|index|idx|key|zip|version|session|position|price|cost|discount"
    r"|year|month|week|day|dow|hour|seconds|duration|^age|userage)$"
)
_COUNT_HEADER = re.compile(
    r"(?<!dis)(?<!ac)count$|cnt$|qty|quantity|freq|^num|times(?!t)|(?<!dis)plays|views|clicks|purchases|listens|visits"
)


def look_like_ratings(cells: pl.Series) -> bool:
    """Return whether a column holds small numbers that differ, or verdicts under a name such as `liked`."""
    sample = cells.drop_nulls().head(_SAMPLE_ROWS)
    if name_key(cells.name) in _VERDICT_HEADERS:
        return sample.n_unique() > 1
    if _OTHER_NUMBERS_HEADER.search(name_key(cells.name)):
        return False
    numbers = _as_numbers(sample)
    if numbers.is_empty() or (numbers == 1).all() or _are_row_numbers(cells):
        return False
    return numbers.is_between(-10, 10).all()


def look_like_counts(cells: pl.Series) -> bool:
    """Return whether a column holds numbers under a name such as `view_count`, or whole numbers that start low."""
    header = name_key(cells.name)
    sample = _spread_sample(cells)
    numbers = _as_numbers(sample)
    if not (numbers > 1).any() or look_like_times(sample):
        return False
    if _COUNT_HEADER.search(header):
        return True
    if _OTHER_NUMBERS_HEADER.search(header) or _are_row_numbers(cells):
        return False
    return _are_whole(numbers) and (numbers < 1000).any()


def look_more_like_counts_than_ratings(cells: pl.Series) -> bool:
    """Return whether a column's whole numbers pass every usual scale, or are mostly 1 with a long tail."""
    numbers = _as_numbers(_spread_sample(cells))
    if not _are_whole(numbers):
        return False
    are_often_large = (numbers > 100).sum() > len(numbers) / 20
    are_often_one = (numbers == 1).sum() > len(numbers) / 3
    has_long_tail = numbers.filter(numbers > 10).n_unique() > 1
    return are_often_large or (are_often_one and has_long_tail)


def look_like_events(cells: pl.Series, names: EventNames) -> bool:
    """Return whether a column holds a few names, under a header such as `action` or with an event among them."""
    distinct = _few_names(cells)
    if not distinct:
        return False
    if has_event_header(cells.name):
        return True
    return any(names.meaning(name) or _EVENT_WORD.fullmatch(event_key(name)) for name in distinct)


def are_known_events(cells: pl.Series, names: EventNames) -> bool:
    """Return whether a column has names, and all of them are understood as events."""
    distinct = _few_names(cells)
    return bool(distinct) and all(names.meaning(name) for name in distinct)


def are_words(cells: pl.Series) -> bool:
    """Return whether a column holds a few names, none of which has a digit."""
    distinct = _few_names(cells)
    return bool(distinct) and not any(re.search(r"\d", name) for name in distinct)


def are_nested(cells: pl.Series) -> bool:
    """Return whether a column holds JSON lists or objects."""
    return cells.drop_nulls().head(100).str.contains(r"^(?:\[.*\]|\{.*\})$").any()


def has_event_header(column: str) -> bool:
    """Return whether a column has a name such as `action` or `type`."""
    return bool(_EVENT_HEADER.fullmatch(name_key(column)))


def describes(table: Table, column: str, id_column: str) -> bool:
    """Return whether a column is an attribute of the users or the items, such as an age or a product's weight.

    It is if its cells differ between ids, but never within one. Its most common cell proves nothing by repeating.
    """
    rows = table.rows.select(id=pl.col(id_column), cell=pl.col(column)).head(_SAMPLE_ROWS).drop_nulls()
    if rows.is_empty() or rows.n_unique() > rows["id"].n_unique():
        return False
    most_common = rows["cell"].mode().sort()[0]
    others = rows.filter(pl.col("cell") != most_common)
    return others.height - others["id"].n_unique() >= _MIN_REPEATS


def _spread_sample(cells: pl.Series) -> pl.Series:
    filled = cells.drop_nulls()
    return filled.gather_every(len(filled) // _SAMPLE_ROWS + 1)


def _as_numbers(sample: pl.Series) -> pl.Series:
    """Return the sample's numbers, or none if it is mostly text."""
    with_points = sample.str.replace(",", ".", literal=True)
    numbers = with_points.cast(pl.Float64, strict=False).drop_nulls()
    return numbers if 2 * len(numbers) > len(sample) else numbers.clear()


def _are_whole(numbers: pl.Series) -> bool:
    return (numbers == numbers.floor()).all()


def _are_row_numbers(cells: pl.Series) -> bool:
    numbers = _as_numbers(cells.head(_SAMPLE_ROWS))
    return len(numbers) > 2 and (numbers.diff() == 1).all()


def _few_names(cells: pl.Series) -> list[str]:
    """Return a column's distinct cells, or none if they are too many to be the names of events."""
    if _spread_sample(cells).n_unique() > _MAX_EVENT_NAMES:
        return []
    distinct = cells.drop_nulls().unique()
    if len(distinct) > _MAX_EVENT_NAMES:
        return []
    return [name for name in distinct if name]
