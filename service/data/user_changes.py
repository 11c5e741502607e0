"""Withdraw from a user's history, delete a user, and merge one user into another."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from cascade_errors import InvalidError, NotFoundError
from service.store import Store
from storage.data import whole_histories
from storage.data.rating_writes import AliasError

T = TypeVar("T")


def withdraw(store: Store, user_id: str, item_id: str, event: str | None) -> None:
    """Delete the user's rows for the item, or only those of one kind."""
    _write(store, lambda connection: whole_histories.withdraw(connection, user_id, item_id, event))


def delete(store: Store, user_id: str) -> None:
    """Delete the user. That is recorded for an unknown one too, since their rows may still be on the way."""
    known = _write(store, lambda connection: whole_histories.delete(connection, user_id))
    if not known:
        raise NotFoundError(f"no user {user_id!r}; the deletion is recorded all the same", "user_id")


def merge(store: Store, user_id: str, from_id: str) -> dict[str, Any]:
    """Move the rows of the user `from_id` to this one, and return the counts."""
    if from_id == user_id:
        raise InvalidError("a user cannot be merged into itself", "from")
    return _write(store, lambda connection: whole_histories.merge(connection, user_id, from_id))


def _write(store: Store, change: Callable[[Any], T]) -> T:
    while True:
        with suppress(AliasError), store.write() as connection:  # one of the users was merged just now
            return change(connection)
