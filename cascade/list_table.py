"""Print a list of items as a table."""

from typing import Any

from cascade import console
from service.serving import item_attributes
from service.serving.options import Options
from service.store import Store


def print_list(store: Store, listed: list[dict[str, Any]], options: Options) -> None:
    """Print a table, with a column of titles if the items have any."""
    title_of = item_attributes.titles_of(store, {item["item_id"] for item in listed})
    columns = [("Item", [item["item_id"] for item in listed])]
    if title_of:
        columns.append(("Title", [title_of.get(item["item_id"]) for item in listed]))
    for name in options.attributes:
        columns.append((name, [_joined(item["attributes"].get(name)) for item in listed]))
    for heading, name in (("Score", "score"), ("Predicted rating", "predicted_rating"), ("Source", "source")):
        columns.append((heading, [item[name] for item in listed]))
    if options.explain:
        columns.append(("Because of", [_reasons(store, item["explanation"]) for item in listed]))
    headings, cells = zip(*columns, strict=True)
    console.print_table(headings, zip(*cells, strict=True))


def _joined(value: Any) -> str | None:
    if value is None:
        return None
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _reasons(store: Store, explanation: dict[str, Any]) -> str:
    title_of = item_attributes.titles_of(store, explanation["items"])
    named = [title_of.get(item_id, item_id) for item_id in explanation["items"]]
    return ", ".join([*named, *map(_name_attribute, explanation["attributes"])])


def _name_attribute(attribute: dict[str, Any]) -> str:
    if attribute["value"] is None:
        return str(attribute["name"])
    return f"{attribute['name']}: {attribute['value']}"
