"""Any sequence of ratings, deletions and retrains leaves the service in step with a plain model of it."""

import itertools
from typing import NamedTuple

import sqlalchemy as sa
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from storage.schema import tables
from tests.support.clients import LocalClient

USERS = ["ann", "7", "007"]
ITEMS = ["a", "b", "c", "d"]
NOW = 10**9  # where the model starts to count the rows that are stamped on arrival


class Row(NamedTuple):
    user_id: str
    item_id: str
    rating: int | None
    timestamp: int | None


users = st.sampled_from(USERS)
items = st.sampled_from(ITEMS)
rows = st.builds(Row, users, items, st.sampled_from([None, 1, 3, 5]), st.sampled_from([None, 1000, 2000]))


def empty(store, generation):
    """Delete all data. A new generation makes the workers forget what they hold."""
    with store.write() as connection:
        for table in reversed(tables.metadata.sorted_tables):
            if table is not tables.state:
                connection.execute(sa.delete(table))
        connection.execute(tables.state.update().values(active_version=None, generation=generation))


class Service(RuleBasedStateMachine):
    """Each rule makes one call, and then makes the same change to the model."""

    def __init__(self, workers, clock):
        super().__init__()
        self.workers = workers
        self.api = workers[0]
        self.clock = clock
        empty(self.api.store, generation=next(clock))

        self.rows = {}  # by (user id, item id)
        self.users = set()
        self.item_status = {}
        self.withdrawn_pairs = set()
        self.deleted_users = set()
        self.is_trained = False

    @rule(batch=st.lists(rows, min_size=1, max_size=4))
    def rate(self, batch):
        self.api.ok("POST", "/ratings", [row._asdict() for row in batch])
        for row in batch:
            pair = (row.user_id, row.item_id)
            if row.timestamp is None:
                row = row._replace(timestamp=next(self.clock))
            elif pair in self.withdrawn_pairs or row.user_id in self.deleted_users:
                continue  # every given timestamp is older than any deletion
            self.users.add(row.user_id)
            self.item_status.setdefault(row.item_id, "shown")
            if pair not in self.rows or row.timestamp >= self.rows[pair].timestamp:
                self.rows[pair] = row

    @rule(user=users, item=items)
    def withdraw(self, user, item):
        reply = self.api.call("DELETE", f"/users/{user}/ratings/{item}")
        if (user, item) in self.rows:
            assert reply.status == 204
            del self.rows[user, item]
            self.withdrawn_pairs.add((user, item))
        else:
            assert reply.status == 404

    @rule(user=users)
    def delete_user(self, user):
        reply = self.api.call("DELETE", f"/users/{user}")
        assert reply.status == (204 if user in self.users else 404)
        self.deleted_users.add(user)
        self.users.discard(user)
        self.rows = {pair: row for pair, row in self.rows.items() if row.user_id != user}

    @rule(item=items, hidden=st.booleans())
    def put_item(self, item, hidden):
        self.api.ok("PUT", f"/items/{item}", {"hidden": hidden, "attributes": {"hidden": hidden}})
        self.item_status[item] = "hidden" if hidden else "shown"

    @rule(item=items)
    def delete_item(self, item):
        reply = self.api.call("DELETE", f"/items/{item}")
        if self.item_status.get(item) in ("shown", "hidden"):
            assert reply.status == 204
            self.item_status[item] = "deleted"
        else:
            assert reply.status == 404

    @rule(method=st.sampled_from(["cascade", "popular"]))
    def retrain(self, method):
        self.api.train(method)
        self.is_trained = True

    @precondition(lambda self: self.is_trained)
    @rule()
    def roll_back(self):
        oldest = self.api.ok("GET", "/admin/models")["items"][-1]
        self.api.ok("POST", f"/admin/models/{oldest['version']}/activate")
        for worker in self.workers:
            worker.sync()

    @invariant()
    def histories_and_lists_are_as_modelled(self):
        shown = {item for item, status in self.item_status.items() if status == "shown"}
        for user in USERS:
            history = {row.item_id: row.rating for row in self.rows.values() if row.user_id == user}
            assert self.api.history(user) == history
            eligible = sorted(shown - history.keys())
            for worker in self.workers:
                assert sorted(worker.top(user)) == eligible


def test_the_service_follows_its_model(api):
    workers = [api, LocalClient(api.store)]
    clock = itertools.count(NOW)
    quick = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=12,
        stateful_step_count=15,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Service(workers, clock), settings=quick)
