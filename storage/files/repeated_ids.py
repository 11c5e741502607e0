"""Combine the rows that a file has for one item or user, such as a shop's row for each size of a product."""

from typing import Any

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.parsed_file import ParsedFile
from storage.values.attributes import encode_checked


def combine_repeated_ids(parsed: ParsedFile) -> pl.DataFrame:
    """Return one row for each id, in the order of the ids.

    An empty cell removes no value that another of the id's rows gives. Of two values the later counts, and the first
    such conflict is added to the file's warnings.
    """
    is_repeated = parsed.rows["id"].is_duplicated()
    combined: dict[str, dict[str, Any]] = {}
    conflict = None
    for row in parsed.rows.filter(is_repeated).iter_rows(named=True):
        earlier = combined.get(row["id"])
        if earlier is None:
            combined[row["id"]] = row
            continue
        conflict = conflict or _describe_conflict(earlier, row)
        try:
            combined[row["id"]] = _combine(earlier, row)
        except InvalidError as error:
            cause = f"with line {row['line']}, those of {row['id']!r} would {error.message}"
            raise InvalidError(cause, error.field) from None
    if conflict:
        parsed.notes["warnings"].append(conflict)
    repeated = pl.DataFrame(list(combined.values()), schema=parsed.rows.schema)
    return pl.concat([parsed.rows.filter(~is_repeated), repeated]).sort("id")


def _combine(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    attributes = orjson.loads(later["attributes"])
    if not (later["replaces"] and attributes):
        attributes = orjson.loads(earlier["attributes"]) | attributes
    removed = {name for row in (earlier, later) for name in orjson.loads(row["removed"] or "[]")}
    return earlier | {
        "attributes": encode_checked(attributes),
        "removed": orjson.dumps(sorted(removed)).decode(),
        "replaces": earlier["replaces"] or later["replaces"],
        "hidden": earlier["hidden"] if later["hidden"] is None else later["hidden"],
    }


def _describe_conflict(earlier: dict[str, Any], later: dict[str, Any]) -> str | None:
    earlier_values = orjson.loads(earlier["attributes"])
    for name, value in orjson.loads(later["attributes"]).items():
        if earlier_values.get(name, value) != value:
            return (
                f"{later['id']!r} is on line {earlier['line']} and again on line {later['line']}, with another "
                f"{name}; where an id's rows differ, the last value counts"
            )
    return None
