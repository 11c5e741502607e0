"""Any sequence of ratings, deletions and retrains leaves the service in step with a plain model of it."""

import itertools

import sqlalchemy as sa
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from storage.schema import tables
from tests.support.clients import LocalClient

USERS, ITEMS = ["ann", "7", "007"], ["a", "b", "c", "d"]
users, items = st.sampled_from(USERS), st.sampled_from(ITEMS)
rows = st.tuples(users, items, st.sampled_from([None, 1, 3, 5]), st.sampled_from([None, 1000, 2000]))
NOW = 10**9  # where the model starts to count the rows that are stamped on arrival


def test_the_service_follows_its_model(api):
    workers, clock = (api, LocalClient(api.store)), itertools.count(NOW)

    class Service(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.ratings, self.deleted, self.items, self.users, self.trained = {}, set(), {}, set(), 0
            with api.store.write() as connection:
                for table in reversed(tables.metadata.sorted_tables):
                    if table is not tables.state:
                        connection.execute(sa.delete(table))
                connection.execute(tables.state.update().values(active_version=None, generation=next(clock)))

        @rule(batch=st.lists(rows, min_size=1, max_size=4))
        def rate(self, batch):
            api.ok(
                "POST",
                "/ratings",
                [dict(zip(("user_id", "item_id", "rating", "timestamp"), row, strict=True)) for row in batch],
            )
            for user, item, rating, timestamp in batch:
                if timestamp and self.deleted & {(user, item), user}:
                    continue
                timestamp = timestamp or next(clock)
                self.users.add(user)
                self.items.setdefault(item, "shown")
                if timestamp >= self.ratings.get((user, item), (0, 0))[1]:
                    self.ratings[user, item] = rating, timestamp

        @rule(user=users, item=items)
        def withdraw(self, user, item):
            stored = self.ratings.pop((user, item), None)
            assert api.call("DELETE", f"/users/{user}/ratings/{item}").status == (204 if stored else 404)
            self.deleted |= {(user, item)} if stored else set()

        @rule(user=users)
        def delete_user(self, user):
            assert api.call("DELETE", f"/users/{user}").status == (204 if user in self.users else 404)
            self.deleted |= {user}
            self.users -= {user}
            self.ratings = {pair: row for pair, row in self.ratings.items() if pair[0] != user}

        @rule(item=items, hidden=st.booleans())
        def put_item(self, item, hidden):
            api.ok("PUT", f"/items/{item}", {"hidden": hidden, "attributes": {"hidden": hidden}})
            self.items[item] = "hidden" if hidden else "shown"

        @rule(item=items)
        def delete_item(self, item):
            if api.call("DELETE", f"/items/{item}").status == 204:
                self.items[item] = "deleted"

        @rule(method=st.sampled_from(["cascade", "popular"]))
        def retrain(self, method):
            api.train(method)
            self.trained += 1

        @precondition(lambda self: self.trained)
        @rule()
        def roll_back(self):
            api.ok("POST", f"/admin/models/{api.ok('GET', '/admin/models')['items'][-1]['version']}/activate")
            for worker in workers:
                worker.sync()

        @invariant()
        def histories_and_lists_are_as_modelled(self):
            for user in USERS:
                history = {item: row[0] for (owner, item), row in self.ratings.items() if owner == user}
                assert api.history(user) == history
                eligible = sorted(
                    item for item, status in self.items.items() if status == "shown" and item not in history
                )
                assert [sorted(worker.top(user)) for worker in workers] == [eligible, eligible]

    quick = settings(derandomize=True, database=None, deadline=None, max_examples=12, stateful_step_count=15)
    run_state_machine_as_test(Service, settings=settings(quick, suppress_health_check=list(HealthCheck)))
