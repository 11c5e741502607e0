"""Find the stored attribute that a column stands for."""

import re
from collections.abc import Collection, Sequence


def attribute_names(columns: Sequence[str], stored: Collection[str]) -> dict[str, str]:
    """Return each column's attribute: the stored one that differs only in spelling, or else one of its own name.

    So `In Stock` and `inStock` are a stored `in_stock`. Two columns never get the same attribute.
    """
    unclaimed = {_spelling_key(name): name for name in sorted(stored) if name not in columns}
    names = {}
    for column in columns:
        names[column] = column if column in stored else unclaimed.pop(_spelling_key(column), column)
    return names


def _spelling_key(name: str) -> str:
    """Return the name without case and word breaks. Other signs stay, as `Price ($)` is not `Price (€)`."""
    return re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", name.casefold())
