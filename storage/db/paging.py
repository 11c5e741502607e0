"""One page of a query."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from storage.db.database import Row


def page(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], n: int | None, offset: int
) -> tuple[Sequence[Row], int]:
    """One page of an ordered query, and the number of rows in all of it."""
    return connection.execute(query.limit(n).offset(offset)).all(), count(connection, query)


def count(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(query.order_by(None).subquery())).scalar_one()
