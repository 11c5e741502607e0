"""API keys, stored as digests."""

from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row
from storage.operations import state
from storage.schema.tables import keys, revoked_keys
from storage.values import timestamps


def add(connection: sa.Connection, digest: str, role: str, name: str) -> int:
    """Store a key, and return its id."""
    _advance_revision(connection)
    insert = keys.insert().values(digest=digest, role=role, name=name, created_at=timestamps.now())
    return connection.execute(insert.returning(keys.c.key_id)).scalar_one()


def remove(connection: sa.Connection, key_id: int) -> None:
    """Revoke a key, or raise NotFoundError."""
    _advance_revision(connection)
    digest = connection.scalar(keys.delete().where(keys.c.key_id == key_id).returning(keys.c.digest))
    if digest is None:
        raise NotFoundError(f"no key {key_id}", "key_id")
    connection.execute(revoked_keys.insert().values(digest=digest))


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return every key, oldest first."""
    return connection.execute(sa.select(keys).order_by(keys.c.key_id)).all()


def merge(source: sa.Connection, target: sa.Connection) -> None:
    """Give the target the source's keys beside its own, less those that either has revoked.

    A key keeps its id unless the target has given that id to another.
    """
    _advance_revision(target)
    revoked = _merge_revocations(source, target)
    target.execute(keys.delete().where(keys.c.digest.in_(sa.select(revoked_keys.c.digest))))

    own = everything(target)
    known = revoked | {key.digest for key in own}
    # The target may have revoked an older key without a record, so one that it lacks must count as revoked.
    recorded_since = state.read(target).revocations_since
    missing = [key for key in everything(source) if key.digest not in known and key.created_at >= recorded_since]

    taken_ids = {key.key_id for key in own}
    last_id = max((key.key_id for key in [*own, *missing]), default=0)
    for key in missing:
        values = key._asdict()
        if key.key_id in taken_ids:
            last_id += 1
            values["key_id"] = last_id
        target.execute(keys.insert().values(values))


def _merge_revocations(source: sa.Connection, target: sa.Connection) -> set[str]:
    """Record the source's revocations in the target, and return the digests that either has revoked."""
    digests = sa.select(revoked_keys.c.digest)
    in_source = set(source.scalars(digests))
    in_target = set(target.scalars(digests))
    for digest in in_source - in_target:
        target.execute(revoked_keys.insert().values(digest=digest))
    return in_source | in_target


def _advance_revision(connection: sa.Connection) -> None:
    """Tell every worker to read the keys again."""
    revision = state.lock(connection).keys_revision + 1
    state.update(connection, keys_revision=revision)
