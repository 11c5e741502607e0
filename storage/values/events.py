"""What an event type may be, and the types that every store has."""

import re

from cascade_errors import InvalidError

# How much of a like each type is worth, from −1 to 1. A type of strength 0 is an impression, and one of −1 a dislike.
STRENGTHS = {
    "view": 0.2,
    "cart": 0.6,
    "purchase": 1.0,
    "play": 0.5,
    "click": 0.2,
    "watch": 0.5,
    "wishlist": 0.6,
    "impression": 0.0,
    "skip": -0.3,
    "dislike": -1.0,
    "remove_from_cart": -0.5,
}

# The other two kinds of row. They are named wherever a type can be, so no type may take their names.
LIKE = "like"
RATING = "rating"

MAX_TYPES = 100
MAX_COUNT = 10**9
MAX_VALUE = 1e15  # so that no sum of values overflows

_NAME = re.compile(r"[\w.-]{1,40}")


def check_name(name: str) -> None:
    """Raise InvalidError unless an event type may have this name."""
    if not _NAME.fullmatch(name):
        raise InvalidError(f"{name[:50]!r} is no name for an event: use 1 to 40 letters, digits, _ . or -", "events")
    if name in (LIKE, RATING):
        raise InvalidError(f"{name!r} is reserved, and cannot be an event's name", "events")
