"""The ids of users who were merged into others. Rows, withdrawals and deletions that name one follow it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import sqlalchemy as sa

from storage.db.database import Database
from storage.db.incoming import is_among
from storage.schema.history_tables import aliases

T = TypeVar("T")
Targets = Mapping[str, str]  # by alias, the user whom it stands for


class AliasError(Exception):
    """A user who was about to be written has been merged into another. The transaction must be rolled back."""


def follow(db: Database, user_ids: Collection[str], write: Callable[[Targets], T]) -> T:
    """Call `write` with the targets of those ids that are aliases, and again whenever it raises AliasError."""
    while True:
        with db.connect() as connection:
            found = targets(connection, user_ids)
        with suppress(AliasError):
            return write(found)


def targets(connection: sa.Connection, user_ids: Iterable[str]) -> dict[str, str]:
    """Return, for those of the ids that are aliases, the user whom each stands for."""
    is_wanted, params = is_among(connection.dialect, aliases.c.alias_id, list(user_ids))
    return {row.alias_id: row.user_id for row in connection.execute(sa.select(aliases).where(is_wanted), params)}


def resolve(connection: sa.Connection, user_id: str) -> str:
    """Return the id of the user whom this id stands for, which is the id itself unless it is an alias."""
    return targets(connection, [user_id]).get(user_id, user_id)


def of_user(connection: sa.Connection, user_id: str) -> Sequence[str]:
    """Return the user's aliases, in order."""
    theirs = sa.select(aliases.c.alias_id).where(aliases.c.user_id == user_id)
    return connection.scalars(theirs.order_by(aliases.c.alias_id)).all()


def of_users(connection: sa.Connection, user_ids: Collection[str]) -> Targets:
    """Return the aliases of these users, each with the user whom it stands for."""
    is_wanted, params = is_among(connection.dialect, aliases.c.user_id, user_ids)
    return {row.alias_id: row.user_id for row in connection.execute(sa.select(aliases).where(is_wanted), params)}


def add(connection: sa.Connection, alias_id: str, user_id: str) -> None:
    """Make an id an alias of the user, together with the aliases that it had itself."""
    connection.execute(aliases.update().where(aliases.c.user_id == alias_id).values(user_id=user_id))
    connection.execute(aliases.insert().values(alias_id=alias_id, user_id=user_id))


def remove_all(connection: sa.Connection, user_id: str) -> None:
    """Forget the user's aliases."""
    connection.execute(aliases.delete().where(aliases.c.user_id == user_id))
