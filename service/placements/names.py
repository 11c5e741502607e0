"""What a placement may be called, and how many there may be."""

import re

from cascade_errors import InvalidError

MAX_PLACEMENTS = 200
MAX_LABELS = 200  # in use at once
LABEL_DAYS = 7  # after its last list, a label stays in use for so many days
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


def check_name(name: str, field: str = "placement") -> str:
    """Return the name, or raise InvalidError."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidError("must be 1 to 64 of A-Z, a-z, 0-9, _, . and -, and start with a letter or a digit", field)
    return name
