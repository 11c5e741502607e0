"""The base class of all fitted state, and its conversion to plain arrays and builtins.

Artifacts hold only the plain form, so loading one never runs code.
"""

import dataclasses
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
    """Return the value with every part in it replaced by a dict of its fields and its class's name."""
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
    """Rebuild the parts in a value that `to_plain` returned."""
    match value:
        case dict():
            entries = {key: from_plain(entry) for key, entry in value.items()}
            if _TAG not in entries:
                return entries
            part_class = Part._classes[entries.pop(_TAG)]
            return part_class(**entries)
        case list() | tuple():
            return type(value)(map(from_plain, value))
    return value


def is_finite(value: Any) -> bool:
    """Return whether every number in a part, or in one of its fields, is neither NaN nor infinite."""
    match value:
        case Part():
            return is_finite(_fields(value))
        case dict():
            return all(map(is_finite, value.values()))
        case list() | tuple():
            return all(map(is_finite, value))
        case np.ndarray() | np.floating() | float():
            return bool(np.isfinite(value).all())
    return True
