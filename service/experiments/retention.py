"""Users' rows are the bulk of an experiment, and go first. Its reports stay until it is deleted."""

import time

from service.store import Store
from storage.evaluation import results
from storage.values import timestamps

_PATIENCE = 5  # seconds; the worker has heartbeats to keep, and goes on with this later


def expire(store: Store) -> None:
    """Keep the newest experiments' rows, up to a number and an age. One that runs may still be adding to a batch."""
    oldest = timestamps.now() - store.settings.keep_days * timestamps.DAY
    room, deadline = store.settings.keep_result_rows, time.monotonic() + _PATIENCE
    with store.connect() as connection:
        batches = results.with_users(connection)
    for row in batches:
        room -= row.kept_rows
        if (room < 0 or row.created_at < oldest) and not row.running and time.monotonic() < deadline:
            with store.write() as connection:
                results.drop_users(connection, results.Key(*row[:3]))
