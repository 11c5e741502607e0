"""How the event log is summed up in one row for each pair, and what else it tells."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.core.data import Dataset, History
from models.core.events import NO_BASKET, SAME_TIME, Events
from models.core.pairs import HALF_LIFE
from tests.support.cases import PLAY, SCALE, SKIP


class Row(NamedTuple):
    user: int = 0
    item: int = 0
    rating: float = np.nan
    time: float = np.nan
    strength: float = np.nan
    count: float = 1
    basket: int = SAME_TIME


def log(rows):
    return Events.of(SCALE.like, *zip(*rows, strict=True))


def dataset(rows):
    return Dataset.from_events(log(rows), SCALE, [{}] * 3, [{}] * 4)


def like_of_item_0(rows):
    history = History.from_events(log(rows))
    return history.likes[history.items == 0].item()


def when(row):
    return -np.inf if np.isnan(row.time) else row.time


def is_rating(row):
    return not np.isnan(row.rating)


def plain_pairs(rows):
    """Return the rating, the like and the time of each pair, by a plain loop."""
    rows = [row for row in rows if row.strength != 0]
    by_pair = defaultdict(list)
    for row in rows:
        by_pair[row.user, row.item].append(row)
    found = {}
    for pair, own in by_pair.items():
        time = max(own, key=when).time
        explicit = [row for row in own if np.isnan(row.strength) or row.strength == -1]
        if explicit:
            newest = max(explicit, key=lambda row: (when(row), is_rating(row), row.strength == -1))
            is_like = newest.rating >= SCALE.like if is_rating(newest) else newest.strength != -1
            found[pair] = (newest.rating, float(is_like), time)
            continue
        total = 0
        for row in own:
            age = sum(other.user == row.user and when(other) > when(row) for other in rows)
            total += row.strength * row.count * 0.5 ** (age / HALF_LIFE)
        strongest = max(row.strength for row in own)
        like = total / (total + 1 - strongest) if total > 0 else 0
        found[pair] = (np.nan, like, time)
    return found


def rows_with(**columns):
    times = st.sampled_from([np.nan, 1, 2, 3])
    columns |= {"user": st.integers(0, 2), "item": st.integers(0, 3), "time": times}
    return st.fixed_dictionaries(columns).map(lambda given: Row(**given))


# These strengths add up without rounding, so a total of zero is zero in any order.
events = rows_with(strength=st.sampled_from([np.nan, -1, -0.5, 0, 0.25, 0.5, 1]), count=st.integers(1, 9))
ratings = rows_with(rating=st.integers(1, 5))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(events, min_size=1, max_size=25), st.lists(ratings, max_size=5, unique_by=lambda row: row[:2]))
def test_the_pairs_are_those_of_a_plain_loop(event_rows, rating_rows):
    rows = event_rows + rating_rows
    data = dataset(rows)
    expected = plain_pairs(rows)
    pairs = list(zip(data.users.tolist(), data.items.tolist(), strict=True))
    assert sorted(pairs) == sorted(expected)
    for row, pair in enumerate(pairs):
        found = (data.ratings[row], data.likes[row], data.times[row])
        assert found == pytest.approx(expected[pair], abs=1e-5, nan_ok=True)
    order = [(user, when(Row(time=time))) for user, time in zip(data.users, data.times, strict=True)]
    assert order == sorted(order)
    for user in range(3):
        alone = History.from_events(data.events.of_user(user))
        np.testing.assert_array_equal(alone.items, data.history(user).items)
        np.testing.assert_array_equal(alone.likes, data.history(user).likes)


def test_twenty_plays_outweigh_one_play_and_one_skip():
    plays = [Row(time=time, strength=PLAY) for time in range(20)]
    skip = Row(time=20, strength=SKIP)
    assert like_of_item_0([skip]) == 0
    assert like_of_item_0(plays[:1]) == PLAY
    assert PLAY < like_of_item_0([*plays, skip]) < like_of_item_0(plays) < 1
    assert like_of_item_0([Row(strength=PLAY, count=20)]) == pytest.approx(like_of_item_0(plays), abs=0.01)


def test_each_repeat_adds_less_than_the_one_before():
    likes = [like_of_item_0([Row(strength=PLAY, count=count)]) for count in range(1, 10)]
    gains = np.diff(likes)
    assert (gains > 0).all()
    assert (np.diff(gains) < 0).all()


def test_events_fade_with_the_users_newer_rows_and_likes_do_not():
    newer = [Row(item=1, time=2 + time, strength=PLAY) for time in range(HALF_LIFE)]
    assert like_of_item_0([Row(time=1, strength=PLAY, count=2), *newer]) == pytest.approx(PLAY)
    assert like_of_item_0([Row(time=1), *newer]) == 1


@pytest.mark.parametrize(
    ("rows", "like", "rating"),
    [
        pytest.param([Row(time=1, rating=5), Row(time=2, strength=-1)], 0, np.nan, id="dislike after rating"),
        pytest.param([Row(time=1, strength=-1), Row(time=2, rating=5)], 1, 5, id="rating after dislike"),
        pytest.param([Row(time=1, rating=1), Row(time=2)], 1, np.nan, id="like after rating"),
        pytest.param([Row(time=1), Row(time=2, rating=1)], 0, 1, id="rating after like"),
        pytest.param([Row(time=1), Row(strength=-1)], 1, np.nan, id="undated is oldest"),
        pytest.param([Row(time=1, strength=-1), Row(time=2, strength=1, count=50)], 0, np.nan, id="later events"),
    ],
)
def test_the_newest_of_rating_like_and_dislike_decides(rows, like, rating):
    history = History.from_events(log(rows))
    assert history.likes.tolist() == [like]
    np.testing.assert_array_equal(history.ratings, [rating])


def test_a_basket_is_a_users_rows_of_one_id_or_else_of_one_given_time():
    rows = [
        Row(item=0, time=1, basket=7),
        Row(item=1, time=2, basket=7),
        Row(item=2, basket=7),
        Row(item=3, time=2),
        Row(item=4, time=2),
        Row(item=5, time=3),
        Row(item=6, time=2, user=1),
        Row(item=7, time=1, user=1, basket=7),
        Row(item=8),
        Row(item=9, time=2, basket=NO_BASKET),
    ]
    events = log(rows)
    baskets = defaultdict(set)
    for item, number in zip(events.items.tolist(), events.basket_numbers().tolist(), strict=True):
        baskets[number].add(item)
    assert baskets.pop(NO_BASKET) == {8, 9}
    assert sorted(baskets.values(), key=min) == [{0, 1, 2}, {3, 4}, {5}, {6}, {7}]


def test_the_events_of_pairs_that_were_left_out_are_left_out_too():
    data = dataset([Row(user, item, time=time) for user in range(2) for item in range(2) for time in range(2)])
    kept = data.select(data.users == data.items)
    assert kept.events.users.tolist() == kept.events.items.tolist() == [0, 0, 1, 1]
    assert kept.history(1).events.items.tolist() == [1, 1]
    history = data.history(0)
    assert history.part_of(history.items == 1).events.items.tolist() == [1, 1]
