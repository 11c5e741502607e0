"""Import a file of items or users into the store."""

from pathlib import Path
from typing import Any, BinaryIO, Literal

from cascade_errors import InvalidError
from service.data import imports
from service.data.entities import KINDS
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import items, users
from storage.files import ReadOptions


def import_entities(
    store: Store,
    kind: Literal["items", "users"],
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    hide_missing: bool = False,
    allow_shrink: bool = False,
) -> dict[str, Any]:
    """Store a file of items or users in one transaction, and return a summary of what was read and stored.

    A bad row stops the import, unless `rejects` names a file for such rows. `hide_missing` hides the items that the
    file does not list. Such a file must list half as many items as are shown, unless `allow_shrink` is set.
    """
    progress(0, "reading")
    parsed = files.read_entities(source, options, kind)
    if hide_missing and len(parsed.rejects):
        # An item whose row was set aside would count as missing, and be hidden.
        raise InvalidError(imports.describe_bad_rows(parsed))
    imports.set_aside_or_refuse(parsed, rejects)

    rows = parsed.rows.unique("id", keep="last").sort("id")
    table = KINDS[kind].storage.INCOMING
    with imports.staged(store, table, rows, progress) as (connection, staged):
        if hide_missing and not allow_shrink:
            _refuse_short_catalogue(connection, len(rows))
        if kind == "items":
            counts = items.merge(connection, staged, hide_missing)
        else:
            counts = users.merge(connection, staged, sync=True)
    return imports.summary(parsed, rows) | counts


def _refuse_short_catalogue(connection: Any, listed: int) -> None:
    """Refuse a whole catalogue that is so much smaller than the stored one that it was most likely cut short."""
    shown = items.count_shown(connection)
    if 2 * listed < shown:
        raise InvalidError(
            f"nothing was stored: {shown:,} items are shown and the file lists only {listed:,}, so it may be cut "
            "short. If it is whole, add --allow-shrink."
        )
