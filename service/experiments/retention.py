"""Drop the per-user results of old experiments. They are the bulk of one, and its reports stay until it is deleted."""

import time
from typing import Any

from service.store import Store
from storage.evaluation import results
from storage.values import timestamps

_TIME_LIMIT = 5  # seconds; the worker has heartbeats to keep, and goes on with this later


def expire(store: Store) -> None:
    """Keep the rows of the newest experiments, up to a number and an age, and drop the others."""
    deadline = time.monotonic() + _TIME_LIMIT
    oldest = timestamps.now() - store.settings.keep_days * timestamps.DAY
    with store.connect() as connection:
        batches = results.with_users(connection)  # the newest experiment first
    n_rows = 0
    for batch in batches:
        if time.monotonic() >= deadline:
            return
        n_rows += batch.kept_rows
        expired = n_rows > store.settings.keep_result_rows or batch.created_at < oldest
        if expired and not batch.running:  # a running experiment may still be adding to this batch
            drop_user_results(store, batch)


def drop_user_results(store: Store, batch: Any) -> None:
    """Drop the rows of one batch of `results.with_users`. Each has a transaction, so other writers get their turn."""
    key = results.Key(batch.experiment_id, batch.variant, batch.batch)
    with store.write() as connection:
        results.drop_users(connection, key)
