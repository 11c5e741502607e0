"""Schema 0001 kept one row for each pair, with a bit for each type of event and one time for all of them."""

import pytest
import sqlalchemy as sa

from storage.data.long_histories import MAX_EVENTS
from storage.db.database import Database
from storage.values import timestamps

THEN = 1_700_000_000
VIEW_AND_PURCHASE = 1 | 4


@pytest.fixture
def upgraded(old_store, database_url, tmp_path, cascade, open_api):
    """Add rows to a released store as that release would have, upgrade it, and return its API."""

    def upgrade(**rows_by_table):
        old_store("first")
        database = Database(tmp_path / "home", database_url)
        with database.write() as connection:
            for table, rows in rows_by_table.items():
                connection.execute(sa.table(table, *map(sa.column, rows[0])).insert(), rows)
        database.close()
        cascade("migrate")
        return open_api()

    return upgrade


def old_events(item_id, events, time):
    return {"user_id": "007", "item_id": item_id, "explicit": False, "events": events, "event_timestamp": time}


def events_for(api, item_id):
    listed = api.ok("GET", "/users/007/events")["items"]
    return [(row["event"], row["timestamp"]) for row in listed if row["item_id"] == item_id]


def test_the_first_event_that_is_sent_again_replaces_the_migrated_one_and_a_later_one_joins_it(upgraded):
    api = upgraded(cascade_ratings=[old_events("7", VIEW_AND_PURCHASE, (THEN + 9) * timestamps.SECOND)])
    assert events_for(api, "7") == [("view", "2023-11-14T22:13:29Z"), ("purchase", "2023-11-14T22:13:29Z")]
    for _ in range(2):
        api.rate("007", "7", event="view", timestamp=THEN)
        api.rate("007", "7", event="view", timestamp=THEN + 1)
        api.rate("007", "7", event="purchase", timestamp=THEN + 20)
    assert events_for(api, "7") == [
        ("purchase", "2023-11-14T22:13:40Z"),
        ("purchase", "2023-11-14T22:13:29Z"),
        ("view", "2023-11-14T22:13:21Z"),
        ("view", "2023-11-14T22:13:20Z"),
    ]


def test_a_long_migrated_history_still_hides_its_oldest_item(upgraded):
    newer = [old_events(f"other-{number}", 1, THEN * timestamps.SECOND) for number in range(MAX_EVENTS)]
    blank = {
        "attributes": "{}",
        "hidden": False,
        "missing": False,
        "deleted": False,
        "first_revision": 1,
        "revision": 1,
    }
    items = [{"item_id": row["item_id"], **blank} for row in newer]
    api = upgraded(cascade_items=items, cascade_ratings=[old_events("7", 1, None), *newer])
    assert api.top("007") == ["6"]


def test_a_deletion_that_reached_into_the_future_no_longer_skips_new_rows(upgraded):
    now = timestamps.now()
    ahead = now + 9 * 3600 * timestamps.SECOND
    api = upgraded(cascade_deletions=[{"user_id": "007", "item_id": "7", "deleted_at": now, "covers": ahead}])
    assert api.rate("007", "7", 1, timestamp=THEN)["skipped"] == 1
    assert api.rate("007", "7", 1, timestamp=timestamps.to_iso(ahead))["skipped"] == 1
    assert api.rate("007", "7", 5, timestamp=now / timestamps.SECOND + 3600)["skipped"] == 0
