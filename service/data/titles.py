"""Which of an item's attributes is its title."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

_TITLES = ("title", "name")
_LONGEST_TITLE = 200
_ONE_WORD_WEIGHT = 0.75  # a code or a slug is one word too
_NAMED_SO_WEIGHT = 1.5


def title_attribute(attributes: Mapping[str, Any], usual: str | None = None) -> str | None:
    """Return the name of the text called `title` or `name`, or else `usual`, or else of one whose name ends so."""
    return _best_name(tuple(name for name, value in attributes.items() if isinstance(value, str)), usual)


@lru_cache(256)
def _best_name(names: tuple[str, ...], usual: str | None) -> str | None:
    equal = [name for word in _TITLES for name in names if name.lower() == word]
    ending = [name for word in _TITLES for name in names if name.lower().endswith(word)]
    return next(iter(equal + [name for name in names if name == usual] + ending), None)


def usual_attribute(sample: Sequence[Mapping[str, Any]]) -> str | None:
    """Return the attribute that serves as a title among these items: readable text that tells most of them apart."""
    texts = defaultdict(set)
    for attributes in sample:
        for name, value in attributes.items():
            if _is_readable(value):
                texts[name].add(value)

    def merit(name: str) -> float:
        n_distinct = sum(1 if " " in text else _ONE_WORD_WEIGHT for text in texts[name])
        return n_distinct * (_NAMED_SO_WEIGHT if name.lower().endswith(_TITLES) else 1)

    telling = [name for name in texts if len(texts[name]) > len(sample) / 2]
    return max(telling, key=merit, default=None)


def _is_readable(value: Any) -> bool:
    """Whether a value is a short text, mostly of letters, and no web address."""
    if not isinstance(value, str) or len(value) > _LONGEST_TITLE or "//" in value:
        return False
    return sum(map(str.isalpha, value)) > len(value) / 2
