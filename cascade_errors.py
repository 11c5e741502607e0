"""Errors whose messages are meant for the user.

They stand outside the six packages because `models` and `storage` both raise them, and neither imports the other.
"""


class CascadeError(Exception):
    """Names the cause and, where there is one, the field at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message, self.field = message, field


class InvalidError(CascadeError):
    """The input breaks a rule or a limit."""


class MethodError(InvalidError):
    """A method cannot do what was asked: a parameter is wrong, or the data lacks what it needs."""


class NotFoundError(CascadeError):
    """No such user, item, rating, job, key or model version."""


class UnavailableError(CascadeError):
    """The store cannot do this now; the same call may work later."""


class NoRowsError(InvalidError):
    def __init__(self) -> None:
        super().__init__("the file has no rows")
