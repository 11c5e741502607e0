"""What an id of a user or an item may be."""

from cascade_errors import InvalidError

MAX_ID_LENGTH = 256


def parse_id(value: object) -> str:
    """Ids are opaque text, and the number 42 means "42"."""
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        value = str(int(value))
    if not isinstance(value, str):
        raise InvalidError("must be text or a whole number")
    if not 1 <= len(value) <= MAX_ID_LENGTH:
        raise InvalidError(f"an id must have 1 to {MAX_ID_LENGTH} characters, not {len(value)}")
    if "\0" in value:
        raise InvalidError("an id must not contain a NUL character")
    return value
