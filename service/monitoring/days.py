"""Live quality: each day is a batch, for each model version."""

import time
from typing import Any

from service.monitoring import outcomes
from service.store import Store
from storage.evaluation import served_lists
from storage.values import timestamps

NO_REPORT = {"metrics": dict.fromkeys(("hit_rate", "rmse", "mae", "coverage")), "intervals": {}, "sample": None}
_ROWS_AT_ONCE = 2000
_PATIENCE = 5  # seconds; the worker has heartbeats to keep, and goes on with this later


def update(store: Store) -> None:
    """Work out again each day for which ratings may still come."""
    with store.connect() as connection:
        open_days = served_lists.unsettled_days(connection)
    for day in open_days:
        settled = timestamps.now() > (day + 1) * timestamps.DAY + outcomes.WINDOW
        with store.snapshot() as connection:
            found = outcomes.by_version(connection, served_lists.sample(connection, day, outcomes.SAMPLE))
        with store.write() as connection:
            served_lists.save_day(connection, day, {version: report for version, (_, report) in found.items()}, settled)


def listed(store: Store, days: int) -> list[dict[str, Any]]:
    """Oldest first."""
    with store.connect() as connection:
        rows = served_lists.days(connection, timestamps.now() // timestamps.DAY - days + 1)
    return [_describe(row) for row in rows]


def _describe(row: Any) -> dict[str, Any]:
    report: dict[str, Any] = row.report or NO_REPORT
    return {
        "day": timestamps.to_iso(row.day * timestamps.DAY)[:10],
        "model_version": row.version or None,
        "lists": row.lists,
        "settled": row.settled,
        **report,
        "metrics": report["metrics"] | {"fallback_share": row.fallbacks / row.lists},
    }


def expire(store: Store) -> None:
    """Drop old lists, a few at a time so that other writers get their turn. The days' figures stay."""
    first, deadline = timestamps.now() // timestamps.DAY - store.settings.monitor_days, time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with store.connect() as connection:
            if not served_lists.any_before(connection, first):
                return
        with store.write() as connection:
            served_lists.drop_some_before(connection, first, _ROWS_AT_ONCE)
