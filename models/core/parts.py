"""Fitted state as plain arrays and builtins, so that loading an artifact never runs code."""

import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar, dataclass_transform

import numpy as np

_TAG = "__part__"


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Part:
    """A frozen dataclass whose fields are numeric arrays, builtins, other parts, or containers of those.

    Subclassing is enough: no decorator is needed. Artifacts name a part by its class, so class names are unique.
    """

    _classes: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__name__ in Part._classes:
            raise TypeError(f"two parts are named {cls.__name__}")
        Part._classes[cls.__name__] = dataclasses.dataclass(frozen=True, eq=False)(cls)


def _fields(part: Any) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}


def to_plain(value: Any) -> Any:
    """Replace every part by a tagged dict."""
    match value:
        case Part():
            return {_TAG: type(value).__name__, **to_plain(_fields(value))}
        case dict():
            return {key: to_plain(entry) for key, entry in value.items()}
        case list() | tuple():
            return type(value)(map(to_plain, value))
        case np.generic():
            return value.item()
    return value


def from_plain(value: Any) -> Any:
    """Undo `to_plain`."""
    match value:
        case dict():
            entries = {key: from_plain(entry) for key, entry in value.items()}
            return Part._classes[entries.pop(_TAG)](**entries) if _TAG in entries else entries
        case list() | tuple():
            return type(value)(map(from_plain, value))
    return value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _leaves(entry)
    else:
        yield value


def is_finite(part: Part) -> bool:
    """Whether no number in the part is NaN or infinite."""
    return all(np.isfinite(leaf).all() for leaf in _leaves(to_plain(part)) if isinstance(leaf, np.ndarray | float))
