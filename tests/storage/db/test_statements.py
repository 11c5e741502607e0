import pytest
import sqlalchemy as sa

from storage.db import statements
from storage.schema.history_tables import ratings

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)

# With a parameter, a constant and a percent sign, which psycopg2 and PREPARE each treat in their own way.
HIGH_RATINGS = (
    sa.select(ratings.c.item_id, ratings.c.rating, sa.literal("100%"))
    .where(ratings.c.user_id == sa.bindparam("user_id", ""), ratings.c.rating > 2)
    .order_by(ratings.c.item_id)
)


def test_a_frequent_statement_gives_the_rows_that_sqlalchemy_gives(api, store):
    api.rate("ann", "a", 5)
    api.rate("ann", "b", 1)
    api.rate("o'brien", "a", 3.5)
    api.rate("o'brien", "c", 4)

    with store.connect() as connection:
        for user_id, count in [("ann", 1), ("o'brien", 2), ("nobody", 0)]:
            expected = connection.execute(HIGH_RATINGS, {"user_id": user_id}).all()
            assert len(expected) == count
            assert statements.run(connection, HIGH_RATINGS, {"user_id": user_id}) == expected
            assert store.fetch(HIGH_RATINGS, user_id=user_id) == expected


@on_postgres
def test_a_statement_is_prepared_once_in_a_direct_session(store):
    with store.connect() as connection:
        statements.run(connection, HIGH_RATINGS, {"user_id": "ann"})
        statements.run(connection, HIGH_RATINGS, {"user_id": "bob"})
        prepared = connection.scalars(sa.text("SELECT statement FROM pg_prepared_statements")).all()
    assert len(prepared) == 1


def test_text_with_sql_and_percent_signs_stays_text(api):
    odd = "100%s %(rows)s $1'); --\\"
    api.rate(odd, odd, 5)  # creates the item
    api.rate(odd, odd, 5)  # finds it

    users = api.ok("GET", "/users")["items"]
    assert [user["user_id"] for user in users] == [odd]
    answer = api.ok("POST", "/recommendations", {"user_id": odd, "include_seen": True})
    assert answer["items"][0]["item_id"] == odd
