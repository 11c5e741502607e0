"""Read ratings, and what a user thinks of each item when their ratings, likes and events are taken together."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from storage.data import long_histories, newest_wins, row_upserts
from storage.db import paging
from storage.db.database import Row, json_array_of
from storage.schema.history_tables import events, ratings, seen_items
from storage.values.events import LIKE, RATING


def page(connection: sa.Connection, user_id: str, n: int | None, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of the user's pairs, newest first, and the number of all of them.

    A pair has `item_id`, `explicit`, `rating`, `timestamp`, `event_timestamp`, and its kinds of row as JSON in
    `kinds`. A like that is newer than the rating takes its place.
    """
    no_rating = sa.cast(sa.null(), sa.Double)
    log = seen_items if long_histories.is_long(connection, user_id) else events
    rows = sa.union_all(
        sa.select(
            ratings.c.item_id,
            sa.literal(RATING).label("kind"),
            ratings.c.rating,
            row_upserts.log_time(ratings).label("time"),
        ).where(ratings.c.user_id == user_id),
        sa.select(log.c.item_id, log.c.event, no_rating, log.c.timestamp).where(log.c.user_id == user_id),
    ).subquery()
    is_explicit = rows.c.kind.in_([RATING, LIKE])
    explicit_time = sa.func.max(rows.c.time).filter(is_explicit)
    rating_time = sa.func.max(rows.c.time).filter(rows.c.kind == RATING)
    event_time = sa.func.max(rows.c.time).filter(~is_explicit)
    pairs = sa.select(
        rows.c.item_id,
        explicit_time.is_not(None).label("explicit"),
        sa.case((rating_time == explicit_time, sa.func.max(rows.c.rating))).label("rating"),
        newest_wins.dated(explicit_time).label("timestamp"),
        sa.cast(json_array_of(connection.dialect, rows.c.kind.distinct()), sa.Text).label("kinds"),
        newest_wins.dated(event_time).label("event_timestamp"),
    ).group_by(rows.c.item_id)
    newest_first = pairs.order_by(sa.func.coalesce(explicit_time, event_time).desc(), rows.c.item_id)
    total = paging.count(connection, sa.select(rows.c.item_id).distinct())
    return connection.execute(newest_first.limit(n).offset(offset)).all(), total


def count(connection: sa.Connection) -> int:
    """Return the number of stored ratings, likes and events, without impressions."""
    return sum(paging.count(connection, sa.select(table)) for table in (ratings, events))


class Contents(NamedTuple):
    """Which kinds of row a store holds. Impressions do not count."""

    has_ratings: bool
    has_events: bool  # or likes


def contents(connection: sa.Connection) -> Contents:
    """Return which kinds of row are stored."""
    query = sa.select(sa.exists().select_from(ratings), sa.exists().select_from(events))
    return Contents._make(connection.execute(query).one())


def extremes(connection: sa.Connection) -> tuple[float, float] | None:
    """Return the lowest and the highest stored rating, or None if there are only likes and events."""
    query = sa.select(sa.func.min(ratings.c.rating), sa.func.max(ratings.c.rating))
    low, high = connection.execute(query).one()
    return None if low is None else (low, high)


def totals_by_item(connection: sa.Connection, like: float, positive_events: Collection[str]) -> Sequence[Row]:
    """Return (item_id, likes, ratings, rating_sum) for each item.

    A user who has not rated an item counts as liking it if they have a like or one of `positive_events` for it.
    """
    rating = ratings.c.rating
    of_ratings = sa.select(
        ratings.c.item_id,
        sa.func.count().filter(rating >= like).label("likes"),
        sa.func.count().label("ratings"),
        sa.func.sum(rating).label("rating_sum"),
    ).group_by(ratings.c.item_id)
    is_rated = sa.exists().where(row_upserts.same_rating(events))
    of_events = (
        sa.select(events.c.item_id, sa.func.count(events.c.user_id.distinct()), sa.literal(0), sa.literal(0.0))
        .where(events.c.event.in_([LIKE, *positive_events]), ~is_rated)
        .group_by(events.c.item_id)
    )
    both = sa.union_all(of_ratings, of_events).subquery()
    sums = [sa.func.sum(both.c[name]) for name in ("likes", "ratings", "rating_sum")]
    return connection.execute(sa.select(both.c.item_id, *sums).group_by(both.c.item_id)).all()
