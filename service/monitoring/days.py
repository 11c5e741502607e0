"""Live quality day by day, for each model version. Days are in UTC, and are numbered from 1970."""

import time
from collections.abc import Callable
from typing import Any

from service.monitoring import outcomes
from service.store import Store
from storage.data import events
from storage.evaluation import served_lists
from storage.values import timestamps

_ROWS_PER_TRANSACTION = 2000
_TIME_LIMIT = 5  # seconds; the worker has heartbeats to keep, and goes on with this later


def update(store: Store) -> None:
    """Work out again the figures of each day that is not settled. A day is settled once no rating can count for it."""
    with store.connect() as connection:
        open_days = served_lists.unsettled_days(connection)
    for day in open_days:
        end_of_day = (day + 1) * timestamps.DAY
        settled = timestamps.now() > end_of_day + outcomes.WINDOW
        with store.snapshot() as connection:
            lists = served_lists.sample(connection, day, outcomes.MAX_LISTS)
            by_version = outcomes.by_version(connection, lists)
        reports = {version: outcome.report for version, outcome in by_version.items()}
        with store.write() as connection:
            served_lists.save_day(connection, day, reports, settled)


def listed(store: Store, days: int) -> list[dict[str, Any]]:
    """Return the figures of so many days up to today, oldest first, with an entry for each day and version."""
    first_day = timestamps.today() - days + 1
    with store.connect() as connection:
        rows = served_lists.days(connection, first_day)
    return [_describe(row) for row in rows]


def _describe(row: Any) -> dict[str, Any]:
    report: dict[str, Any] = row.report or outcomes.EMPTY_REPORT
    date, _ = timestamps.to_iso(row.day * timestamps.DAY).split("T")
    return {
        "day": date,
        "model_version": row.version or None,
        "lists": row.lists,
        "settled": row.settled,
        **report,
        "metrics": report["metrics"] | {"fallback_share": row.fallbacks / row.lists},
    }


def expire(store: Store) -> None:
    """Drop old lists, impressions and replaced ratings, a few at a time so that other writers get their turn."""
    first_kept_day = timestamps.today() - store.settings.monitor_days
    _drain(store, served_lists.any_before, served_lists.drop_some_before, first_kept_day)
    _drain(store, events.any_expired, events.drop_some_expired, first_kept_day * timestamps.DAY)


def _drain(store: Store, any_before: Callable[..., bool], drop_some_before: Callable[..., None], limit: int) -> None:
    deadline = time.monotonic() + _TIME_LIMIT
    while time.monotonic() < deadline:
        with store.connect() as connection:
            if not any_before(connection, limit):
                return
        with store.write() as connection:
            drop_some_before(connection, limit, _ROWS_PER_TRANSACTION)
