"""The fingerprint of the audio file that each item was last imported from."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from storage.db.database import upsert
from storage.db.incoming import is_among
from storage.schema.tables import audio_files


def fingerprints_of(connection: sa.Connection, item_ids: Collection[str]) -> dict[str, str]:
    """Return the fingerprints of those of these items that have one, by id."""
    is_wanted, params = is_among(connection.dialect, audio_files.c.item_id, item_ids)
    query = sa.select(audio_files.c.item_id, audio_files.c.fingerprint).where(is_wanted)
    return dict(connection.execute(query, params).all())


def record(connection: sa.Connection, fingerprints: Mapping[str, str]) -> None:
    """Store a fingerprint for each item id. The caller holds the lock of the items."""
    rows = [{"item_id": item_id, "fingerprint": fingerprint} for item_id, fingerprint in fingerprints.items()]
    insert = upsert(connection.dialect, audio_files)
    replaced = {"fingerprint": insert.excluded.fingerprint}
    connection.execute(insert.on_conflict_do_update(index_elements=["item_id"], set_=replaced), rows)
