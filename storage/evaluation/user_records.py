"""What experiments and live monitoring hold about a user, and how it stays gone once they are deleted."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from storage.data import deletions
from storage.db.database import Row
from storage.db.locks import advisory_key
from storage.schema.evaluation_tables import served_lists, user_results
from storage.values import timestamps

RATING_FIELDS = ("item_id", "rating", "predicted_rating", "liked", "accepted")  # of a test rating in `user_results`

# PostgreSQL's advisory lock on user records. Releases that share a database must agree on its number.
_LOCK = advisory_key(0x747261636573)


def deleted_users(connection: sa.Connection, after: int) -> set[str]:
    """Return the users deleted after this moment, whom a writer must leave out. Call it in the writing transaction.

    A deletion has then either committed and shows here, or waits and finds the new rows. SQLite has one writer anyway.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock_shared(_LOCK)))
    return set(deletions.users_after(connection, after))


def erase(connection: sa.Connection, user_id: str) -> None:
    """Delete the user's served lists and experiment results."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
    for table in (served_lists, user_results):
        connection.execute(table.delete().where(table.c.user_id == user_id))


def of_users(connection: sa.Connection, user_ids: Collection[str]) -> dict[str, list[dict[str, Any]]]:
    """Return these users' served lists and experiment results, as JSON values."""
    lists = sa.select(served_lists).where(served_lists.c.user_id.in_(user_ids)).order_by(served_lists.c.served_at)
    results = sa.select(user_results).where(user_results.c.user_id.in_(user_ids)).order_by(*user_results.primary_key)
    return {
        "served_lists": [_describe_list(row) for row in connection.execute(lists)],
        "experiment_results": [describe_result(row) for row in connection.execute(results)],
    }


def _describe_list(row: Row) -> dict[str, Any]:
    return {
        "served_at": timestamps.to_iso(row.served_at),
        "model_version": row.version or None,
        "items": [{"item_id": item_id, "predicted_rating": rating} for item_id, rating in row.predictions],
    }


def describe_result(row: Row) -> dict[str, Any]:
    """Return a row of `user_results` as a JSON object, with the fields of its test ratings named."""
    ratings = [dict(zip(RATING_FIELDS, rating, strict=True)) for rating in row.ratings]
    return row._asdict() | {"ratings": ratings}
