"""Model versions: a method, its parameters, its report and its artifact."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row
from storage.schema.tables import versions
from storage.values import timestamps
from storage.versions import artifact_format, artifacts


def add(connection: sa.Connection, artifact: artifacts.Packed, **values: object) -> int:
    """Store a new version with its artifact, and return its number."""
    insert = versions.insert().values(
        format=artifact_format.FORMAT,
        checksum=artifact.checksum,
        size=artifact.size,
        created_at=timestamps.now(),
        **values,
    )
    version = connection.execute(insert.returning(versions.c.version)).scalar_one()
    artifacts.store(connection, version, artifact)
    return version


def get(connection: sa.Connection, version: int) -> Row:
    """Return the version's row, or raise NotFoundError."""
    row = connection.execute(sa.select(versions).where(versions.c.version == version)).first()
    if row is None:
        raise NotFoundError(f"no model version {version}", "version")
    return row


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return every version, newest first."""
    return connection.execute(sa.select(versions).order_by(versions.c.version.desc())).all()


def remove(connection: sa.Connection, numbers: Collection[int]) -> None:
    """Delete these versions with their artifacts."""
    connection.execute(versions.delete().where(versions.c.version.in_(numbers)))
