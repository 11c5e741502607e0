"""Which of an item's attributes is its title."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_TITLES = ("title", "name")


def title_attribute(attributes: Mapping[str, Any]) -> str | None:
    """Return the name of the text called `title` or `name`, or else of one whose name ends so, in any case."""
    return _best_name(tuple(name for name, value in attributes.items() if isinstance(value, str)))


def title(attributes: Mapping[str, Any]) -> str | None:
    """Return an item's title, if it has one."""
    name = title_attribute(attributes)
    return attributes[name] if name else None


@lru_cache(256)
def _best_name(names: tuple[str, ...]) -> str | None:
    equal = [name for word in _TITLES for name in names if name.lower() == word]
    ending = [name for word in _TITLES for name in names if name.lower().endswith(word)]
    return next(iter(equal + ending), None)
