"""The rule for what the id of a user or an item may be."""

from cascade_errors import InvalidError

MAX_ID_LENGTH = 256


def parse_id(value: object) -> str:
    """Return a value as an id, or raise InvalidError.

    Text is kept as it is spelled, so "42.0" and "042" are ids of their own. The numbers 42 and 42.0 both mean "42".
    """
    if type(value) is float and value.is_integer() and abs(value) < 2**53:  # a larger float has lost digits
        value = int(value)
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        raise InvalidError("must be text or a whole number")
    if not 1 <= len(value) <= MAX_ID_LENGTH:
        raise InvalidError(f"an id must have 1 to {MAX_ID_LENGTH} characters, not {len(value)}")
    if "\0" in value:
        raise InvalidError("an id must not contain a NUL character")
    return value
