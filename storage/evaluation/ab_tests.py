"""A/B tests. At most one runs, and whoever starts or ends it locks the state row first."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db import paging
from storage.db.database import Database, Row
from storage.operations import state
from storage.schema import tables
from storage.schema.evaluation_tables import ab_tests
from storage.values import timestamps


class Running(NamedTuple):
    """The running test: `share` of the users get the `challenger` version, or other options of the `placement`."""

    test_id: int
    challenger: int
    share: float
    placement: str | None  # None in a test of versions
    ends_at: int


_NOW = sa.bindparam("now", type_=sa.BigInteger, callable_=lambda: timestamps.now())
_RUNNING_COLUMNS = [ab_tests.c[name] for name in Running._fields]
# A test that was stopped stays so on a machine whose clock is behind.
_IS_RUNNING = sa.and_(~ab_tests.c.stopped, ab_tests.c.ends_at > _NOW)
_OF_VERSIONS = ab_tests.c.placement.is_(None)
_IN_USE = sa.select(tables.state.c.generation, tables.state.c.active_version, *_RUNNING_COLUMNS).select_from(
    tables.state.outerjoin(ab_tests, sa.and_(_IS_RUNNING, _OF_VERSIONS))
)
_LISTED = sa.select(ab_tests, _IS_RUNNING.label("running"))


def in_use(db: Database) -> tuple[int, int | None, Running | None]:
    """Return the generation, the active version and any test of versions, in the one query that a worker polls."""
    (row,) = db.fetch(_IN_USE, now=timestamps.now())
    generation, active_version, test_id, *others = row
    test = None if test_id is None else Running(test_id, *others)
    return generation, active_version, test


def add(connection: sa.Connection, **values: object) -> int:
    """Store a new test, and return its id."""
    state.advance_placements(connection)
    insert = ab_tests.insert().values(stopped=False, settled=False, **values)
    return connection.execute(insert.returning(ab_tests.c.test_id)).scalar_one()


def running(connection: sa.Connection) -> Running | None:
    """Return the running test, if there is one."""
    row = connection.execute(sa.select(*_RUNNING_COLUMNS).where(_IS_RUNNING)).first()
    return Running(*row) if row else None


def running_on_versions(connection: sa.Connection) -> Running | None:
    """Return the running test, if it compares two versions."""
    test = running(connection)
    return test if test and test.placement is None else None


def end(connection: sa.Connection, placement: str | None = None) -> None:
    """End the running test if it is one of this placement's options, or with None if it is one of versions."""
    stop = ab_tests.update().where(_IS_RUNNING, ab_tests.c.placement == placement)
    if connection.execute(stop.values(stopped=True, ends_at=timestamps.now())).rowcount:
        state.advance_placements(connection)


def get(connection: sa.Connection, test_id: int) -> Row:
    """Return the test's row and whether it is `running`, or raise NotFoundError."""
    row = connection.execute(_LISTED.where(ab_tests.c.test_id == test_id)).first()
    if row is None:
        raise NotFoundError(f"no A/B test {test_id}", "test_id")
    return row


def page(connection: sa.Connection, n: int, offset: int, placement: str | None = None) -> tuple[Sequence[Row], int]:
    """Return a page of all tests or of one placement's, newest first, and their number."""
    listed = _LISTED.where(ab_tests.c.placement == placement) if placement else _LISTED
    return paging.page(connection, listed.order_by(ab_tests.c.test_id.desc()), n, offset)


def unsettled(connection: sa.Connection) -> Sequence[Row]:
    """Return the tests whose reports may still change."""
    return connection.execute(sa.select(ab_tests).where(~ab_tests.c.settled)).all()


def update(connection: sa.Connection, test_id: int, **values: object) -> None:
    """Set columns of the test's row."""
    connection.execute(ab_tests.update().where(ab_tests.c.test_id == test_id).values(values))
