"""The steps that the import of any file takes: refusing or setting aside bad rows, staging, and the summary."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import polars as pl

from cascade_errors import InvalidError
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.db import incoming
from storage.files import ParsedFile

_SHOWN_BAD_ROWS = 5

# Where each phase starts on the progress bar. Reading starts at 0.
_STAGING = 0.2
_STORING = 0.7


def staged(
    store: Store, table: Any, rows: pl.DataFrame, progress: Progress
) -> AbstractContextManager[tuple[Any, incoming.Incoming]]:
    """Copy the rows to a temporary table, and lend them with a connection in the transaction that is to merge them."""

    def report(share: float) -> None:
        stage = "staging" if share < 1 else "storing"
        progress(_STAGING + share * (_STORING - _STAGING), stage)

    return incoming.staged(store, table, rows, report)


def set_aside_or_refuse(parsed: ParsedFile, rejects: Path | None) -> None:
    """Write the bad rows to `rejects`. Raise if they have nowhere to go, or if no row is good."""
    if rejects:
        files.write_rejects(rejects, parsed)
    if parsed.rejects.is_empty():
        return
    if not rejects:
        raise InvalidError(f"{describe_bad_rows(parsed)}\nMend them, or set them aside with --rejects FILE.")
    if parsed.rows.is_empty():
        raise InvalidError(describe_bad_rows(parsed))


def describe_bad_rows(parsed: ParsedFile) -> str:
    count = len(parsed.rejects)
    noun = "row" if count == 1 else "rows"
    message = f"nothing was stored: {count:,} bad {noun}"
    for line, reason in parsed.rejects.select("line", "reason").head(_SHOWN_BAD_ROWS).rows():
        message += f"\n  line {line}: {reason}"
    return "\n".join([message, *parsed.advice])


def summary(parsed: ParsedFile, distinct_rows: pl.DataFrame) -> dict[str, Any]:
    """Return what every import reports."""
    return {
        "rows": len(parsed.rows),
        "duplicates": len(parsed.rows) - len(distinct_rows),
        "rejected": len(parsed.rejects),
        "file": parsed.notes,
    }
