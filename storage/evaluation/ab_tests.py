"""A/B tests. At most one runs, and whoever starts or ends it locks the state row first."""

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
    """The running test: `share` of the users get lists from the `challenger` version."""

    test_id: int
    challenger: int
    share: float


_NOW = sa.bindparam("now", type_=sa.BigInteger, callable_=lambda: timestamps.now())
_RUNNING_COLUMNS = (ab_tests.c.test_id, ab_tests.c.challenger, ab_tests.c.share)
# A test that was stopped stays so on a machine whose clock is behind.
_IS_RUNNING = sa.and_(~ab_tests.c.stopped, ab_tests.c.ends_at > _NOW)
_IN_USE = sa.select(state.c.generation, state.c.active_version, *_RUNNING_COLUMNS).select_from(
    state.outerjoin(ab_tests, _IS_RUNNING)
)
_LISTED = sa.select(ab_tests, _IS_RUNNING.label("running"))


def in_use(db: Database) -> tuple[int, int | None, Running | None]:
    """Return the generation, the active version and the running test, in the one query that a web worker polls."""
    (row,) = db.fetch(_IN_USE, now=timestamps.now())
    generation, active_version, test_id, challenger, share = row
    test = None if test_id is None else Running(test_id, challenger, share)
    return generation, active_version, test


def add(connection: sa.Connection, **values: object) -> int:
    """Store a new test, and return its id."""
    insert = ab_tests.insert().values(stopped=False, settled=False, **values)
    return connection.execute(insert.returning(ab_tests.c.test_id)).scalar_one()


def running(connection: sa.Connection) -> Running | None:
    """Return the running test, if there is one."""
    row = connection.execute(sa.select(*_RUNNING_COLUMNS).where(_IS_RUNNING)).first()
    return Running(*row) if row else None


def end(connection: sa.Connection) -> None:
    """End the running test, if there is one."""
    connection.execute(ab_tests.update().where(_IS_RUNNING).values(stopped=True, ends_at=timestamps.now()))


def get(connection: sa.Connection, test_id: int) -> Row:
    """Return the test's row and whether it is `running`, or raise NotFoundError."""
    row = connection.execute(_LISTED.where(ab_tests.c.test_id == test_id)).first()
    if row is None:
        raise NotFoundError(f"no A/B test {test_id}", "test_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of tests, newest first, and the number of all tests."""
    return paging.page(connection, _LISTED.order_by(ab_tests.c.test_id.desc()), n, offset)


def unsettled(connection: sa.Connection) -> Sequence[Row]:
    """Return the tests whose reports may still change."""
    return connection.execute(sa.select(ab_tests).where(~ab_tests.c.settled)).all()


def update(connection: sa.Connection, test_id: int, **values: object) -> None:
    """Set columns of the test's row."""
    connection.execute(ab_tests.update().where(ab_tests.c.test_id == test_id).values(values))
