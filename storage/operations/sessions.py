"""The dashboard's sessions, stored as digests."""

from collections.abc import Collection

import sqlalchemy as sa

from storage.schema.evaluation_tables import sessions
from storage.values import timestamps


def add(connection: sa.Connection, digest: str, expires_at: int) -> None:
    """Store a session, and delete those that have expired."""
    connection.execute(sessions.delete().where(sessions.c.expires_at <= timestamps.now()))
    connection.execute(sessions.insert().values(digest=digest, expires_at=expires_at))


def any_open(connection: sa.Connection, digests: Collection[str]) -> bool:
    """Return whether one of these sessions exists and has not expired."""
    found = sa.exists().where(sessions.c.digest.in_(digests), sessions.c.expires_at > timestamps.now())
    return connection.execute(sa.select(found)).scalar_one()


def remove(connection: sa.Connection, digests: Collection[str]) -> None:
    """End these sessions."""
    connection.execute(sessions.delete().where(sessions.c.digest.in_(digests)))
