"""Withdraw from a user's history, delete a user, and merge one user into another. Each follows an alias."""

from typing import Any

from cascade_errors import InvalidError, NotFoundError
from service.store import Store
from storage.data import aliases, whole_histories
from storage.data.aliases import Targets


def withdraw(store: Store, user_id: str, item_id: str, event: str | None) -> None:
    """Delete the user's rows for the item, or only those of one kind."""

    def write(targets: Targets) -> None:
        owner = targets.get(user_id, user_id)
        with store.connect() as connection:
            found = whole_histories.find_pair(connection, owner, item_id)
        with store.write() as connection:
            whole_histories.withdraw(connection, owner, item_id, event, found)

    aliases.follow(store, [user_id], write)


def delete(store: Store, user_id: str) -> None:
    """Delete the user. That is recorded for an unknown one too, since their rows may still be on the way."""

    def write(targets: Targets) -> bool:
        with store.write() as connection:
            return whole_histories.delete(connection, targets.get(user_id, user_id))

    was_known = aliases.follow(store, [user_id], write)
    if not was_known:
        raise NotFoundError(f"no user {user_id!r}; the deletion is recorded all the same", "user_id")


def merge(store: Store, user_id: str, from_id: str) -> dict[str, Any]:
    """Move the rows of the user `from_id` to this one, and return the counts. An alias has none left to move."""
    if from_id == user_id:
        raise InvalidError("a user cannot be merged into itself", "from")

    def write(targets: Targets) -> dict[str, Any]:
        if from_id in targets:
            return whole_histories.NOT_MERGED
        with store.write() as connection:
            return whole_histories.merge(connection, targets.get(user_id, user_id), from_id)

    return aliases.follow(store, [user_id, from_id], write)
