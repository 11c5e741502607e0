"""The steps that the import of any file takes: refusing or setting aside bad rows, and the summary."""

from pathlib import Path
from typing import Any

from cascade_errors import InvalidError
from storage import files
from storage.files import ParsedFile

_SHOWN_BAD_ROWS = 5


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


def summary(parsed: ParsedFile, n_distinct: int) -> dict[str, Any]:
    """Return what every import reports."""
    return {
        "rows": len(parsed.rows),
        "duplicates": len(parsed.rows) - n_distinct,
        "rejected": len(parsed.rejects),
        "file": parsed.notes,
    }
