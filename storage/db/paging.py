"""One page of a query."""

from collections.abc import Sequence

import sqlalchemy as sa

from storage.db.database import Query, Row


def page(connection: sa.Connection, query: Query, n: int | None, offset: int) -> tuple[Sequence[Row], int]:
    """Return one page of an ordered query, and the number of rows in all of it."""
    rows = connection.execute(query.limit(n).offset(offset)).all()
    return rows, count(connection, query)


def count(connection: sa.Connection, query: Query) -> int:
    """Return the number of rows that the query gives."""
    unordered = query.order_by(None).subquery()
    return connection.execute(sa.select(sa.func.count()).select_from(unordered)).scalar_one()
