"""Model versions: a method, its parameters, its report and its artifact."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row
from storage.schema.tables import versions
from storage.values import timestamps
from storage.versions import artifact_format, artifacts


def add(connection: sa.Connection, artifact: artifacts.Packed, **facts: object) -> int:
    insert = versions.insert().values(
        format=artifact_format.FORMAT,
        checksum=artifact.checksum,
        size=artifact.size,
        created_at=timestamps.now(),
        **facts,
    )
    version = connection.execute(insert.returning(versions.c.version)).scalar_one()
    artifacts.store(connection, version, artifact)
    return version


def annotate(connection: sa.Connection, version: int, note: str) -> None:
    connection.execute(versions.update().where(versions.c.version == version).values(note=note))


def get(connection: sa.Connection, version: int) -> Row:
    if (row := connection.execute(sa.select(versions).where(versions.c.version == version)).first()) is None:
        raise NotFoundError(f"no model version {version}", "version")
    return row


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Newest first."""
    return connection.execute(sa.select(versions).order_by(versions.c.version.desc())).all()


def remove(connection: sa.Connection, doomed: Collection[int]) -> None:
    connection.execute(versions.delete().where(versions.c.version.in_(doomed)))
