"""A/B tests. At most one runs, and whoever starts or ends it holds the state row."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db import paging
from storage.db.database import Database, Row
from storage.schema.evaluation_tables import ab_tests
from storage.schema.tables import state
from storage.values import timestamps


class Running(NamedTuple):
    test_id: int
    challenger: int
    share: float


_NOW = sa.bindparam("now", type_=sa.BigInteger, callable_=lambda: timestamps.now())
_FACTS = [ab_tests.c[name] for name in Running._fields]
# A test that was stopped stays so on a machine whose clock is behind.
_RUNNING = sa.and_(~ab_tests.c.stopped, ab_tests.c.ends_at > _NOW)
_IN_USE = sa.select(state.c.generation, state.c.active_version, *_FACTS).select_from(
    state.outerjoin(ab_tests, _RUNNING)
)
_LISTED = sa.select(ab_tests, _RUNNING.label("running"))


def in_use(db: Database) -> tuple[int, int | None, Running | None]:
    """The generation, the active version and the running test, in the one query that a web worker polls."""
    generation, active, *test = db.fetch(_IN_USE, now=timestamps.now())[0]
    return generation, active, None if test[0] is None else Running(*test)


def add(connection: sa.Connection, **facts: object) -> int:
    insert = ab_tests.insert().values(stopped=False, settled=False, **facts)
    return connection.execute(insert.returning(ab_tests.c.test_id)).scalar_one()


def running(connection: sa.Connection) -> Running | None:
    row = connection.execute(sa.select(*_FACTS).where(_RUNNING)).first()
    return Running._make(row) if row else None


def end(connection: sa.Connection) -> None:
    """End the running test, if there is one."""
    connection.execute(ab_tests.update().where(_RUNNING).values(stopped=True, ends_at=timestamps.now()))


def get(connection: sa.Connection, test_id: int) -> Row:
    if (row := connection.execute(_LISTED.where(ab_tests.c.test_id == test_id)).first()) is None:
        raise NotFoundError(f"no A/B test {test_id}", "test_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    return paging.page(connection, _LISTED.order_by(ab_tests.c.test_id.desc()), n, offset)


def unsettled(connection: sa.Connection) -> Sequence[Row]:
    return connection.execute(sa.select(ab_tests).where(~ab_tests.c.settled)).all()


def update(connection: sa.Connection, test_id: int, **values: object) -> None:
    connection.execute(ab_tests.update().where(ab_tests.c.test_id == test_id).values(values))
