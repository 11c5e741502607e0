"""Items that were shown and ignored sink, and come back."""

import csv
import io

import pytest

from storage.operations import state
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import LocalClient

FAN = "jazz-fan-0"
HOUR = 3600


@pytest.fixture
def shop(api, clock):
    planted.load(api).train("popular")
    return api


def show(api, item_id, hours_ago=None, count=1):
    timestamp = None if hours_ago is None else timestamps.now() // timestamps.SECOND - hours_ago * HOUR
    row = {"user_id": FAN, "item_id": item_id, "event": "impression", "count": count, "timestamp": timestamp}
    api.ok("POST", "/ratings", row)
    return row


def test_an_ignored_item_sinks_from_the_next_hour_and_comes_back(shop, clock, cascade):
    before = shop.top(FAN, n=20)
    show(shop, before[0], count=4)
    show(shop, "unheard-of")
    assert shop.top(FAN, n=20) == LocalClient(shop.store).top(FAN, n=20) == before

    clock.advance(seconds=HOUR)
    sunk = shop.top(FAN, n=20)
    assert sunk == [*before[1:12], before[0], *before[12:]]
    assert shop.top(FAN) + shop.top(FAN, offset=10) == sunk
    batch = csv.DictReader(io.StringIO(cascade("recommend", "--all", "-n", 20).stdout))
    assert [row["item_id"] for row in batch if row["user_id"] == FAN] == sunk

    clock.advance(days=3)
    assert shop.top(FAN, n=20).index(before[0]) == 5
    clock.advance(days=9)
    assert shop.top(FAN, n=20) == before


def test_a_late_impression_counts_at_once_until_the_user_responds(shop, store):
    before = shop.top(FAN, hide_after="rating")
    row = show(shop, before[0], hours_ago=2)
    assert shop.top(FAN, hide_after="rating").index(before[0]) == 2

    revisions = state.revisions(store, FAN)
    shop.ok("POST", "/ratings", row)
    assert state.revisions(store, FAN) == revisions

    shop.rate(FAN, before[0], event="click")
    assert shop.top(FAN, hide_after="rating") == before
