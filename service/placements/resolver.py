"""Work out a list's options from its request and its placement, and give the list its id."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cascade_errors import InvalidError
from evaluation.live import is_challenged
from service.placements import definitions
from service.placements.counter import ListCounter
from service.placements.list_ids import NO_TEST, Signer
from service.placements.names import MAX_LABELS
from service.serving.options import Options
from service.store import Store
from storage.evaluation import ab_tests
from storage.operations import placements, state
from storage.operations.state import Revisions
from storage.values import timestamps

Given = Mapping[str, Any]  # some of the fields of `Options`


class Placed(NamedTuple):
    """One list that is about to be made."""

    options: Options
    placement: str  # empty if the request names none
    user_id: str | None
    signer: Signer
    test: ab_tests.Running | None  # that the list is part of
    is_challenged: bool


class _Snapshot(NamedTuple):
    """What holds until a placement or an A/B test changes."""

    revision: tuple[int, int]
    signer: Signer
    test: ab_tests.Running | None
    challenger_options: Given
    defaults: dict[str, Given]  # of the names that were asked for so far
    labels: dict[str, int]  # those of them that have no stored options, each with the day when it was first asked for


class Resolver:
    """Serves the threads of one process. `load` turns a placement's JSON into fields of `Options`."""

    def __init__(self, store: Store, load: Callable[[Mapping[str, Any]], Given], counter: ListCounter) -> None:
        self.counter = counter
        self._store = store
        self._load = load
        self._lock = threading.Lock()
        self._snapshot: _Snapshot | None = None

    def place(self, given: Given, user_id: str | None, revisions: Revisions, by_version: bool = True) -> Placed:
        """Return the list that a request asks for. `given` are its own options, with `placement` if it names one.

        `by_version` is false for a kind of list that the active version makes for everyone, even during a test.
        """
        snapshot = self._snapshot_at(revisions)
        name = given.get("placement", "")
        defaults = self._defaults(snapshot, name) if name else {}

        test = snapshot.test
        if test is None or user_id is None or timestamps.now() >= test.ends_at:
            is_tested = False
        elif test.placement is None:
            is_tested = by_version and given.get("model") is None
        else:
            is_tested = test.placement == name
        if not (is_tested and test and user_id):
            return Placed(combine(defaults, given), name, user_id, snapshot.signer, None, False)

        challenged = is_challenged(test.test_id, test.share, user_id)
        if challenged and test.placement:
            defaults = snapshot.challenger_options
        return Placed(combine(defaults, given), name, user_id, snapshot.signer, test, challenged)

    def possible_options(self, given: Given, revisions: Revisions) -> list[Options]:
        """Return the options that `place` may give a user: two sets during a test of the placement, and else one."""
        snapshot = self._snapshot_at(revisions)
        control = self.place(given, None, revisions)
        if not snapshot.test or snapshot.test.placement != control.placement:
            return [control.options]
        return [control.options, combine(snapshot.challenger_options, given)]

    def issue(self, placed: Placed, version: int | None) -> str:
        """Count a list that this version has made, and return its id."""
        test = placed.test
        if test and test.placement is None and (version == test.challenger) != placed.is_challenged:
            test = None  # a worker needs a moment to load the challenger
        test_id, arm = (test.test_id, placed.is_challenged) if test else (NO_TEST, False)
        list_id = placed.signer.new(placed.placement, placed.user_id, version, test_id, int(arm))
        if placed.placement or test:
            self.counter.add(list_id.cell)
        return placed.signer.write(list_id)

    def _snapshot_at(self, revisions: Revisions) -> _Snapshot:
        revision = (revisions.generation, revisions.placements)
        snapshot = self._snapshot
        if snapshot is None or snapshot.revision != revision:
            with self._store.connect() as connection:
                signer = Signer(state.read(connection).list_secret)
                test = ab_tests.running(connection)
                tested = ab_tests.get(connection, test.test_id).challenger_options if test else None
            challenger_options = self._load(tested) if tested else {}
            snapshot = self._snapshot = _Snapshot(revision, signer, test, challenger_options, {}, {})
        return snapshot

    def _defaults(self, snapshot: _Snapshot, name: str) -> Given:
        defaults = snapshot.defaults.get(name)
        if defaults is None:
            with self._store.connect() as connection:
                stored = placements.options(connection, name)
                if stored is None:
                    self._admit_label(snapshot, name, set(definitions.labels_in_use(connection)))
            defaults = snapshot.defaults[name] = self._load(stored or {})
        return defaults

    def _admit_label(self, snapshot: _Snapshot, name: str, in_use: set[str]) -> None:
        """Refuse a new label past the limit. Today's new ones of this process count too, as they may be unstored."""
        today = timestamps.today()
        with self._lock:
            in_use.update(label for label, day in snapshot.labels.items() if day == today)
            if name not in in_use and len(in_use) >= MAX_LABELS:
                message = f"{MAX_LABELS} labels are in use; store this one with PUT /admin/placements/{name}"
                raise InvalidError(message, "placement")
            snapshot.labels[name] = today


def combine(defaults: Given, own: Given) -> Options:
    """Return a list's options. The request's own win over its placement's, except that both filters hold."""
    options = {**defaults, "filter": None, "placement_filter": defaults.get("filter"), **own}
    options.pop("placement", None)
    options["from_placement"] = frozenset(defaults.keys() - own.keys() - {"filter"})
    remaining = len(options.get("candidates") or ()) - options.get("offset", 0)
    if remaining > 0:
        options.setdefault("n", remaining)  # without `n`, all the candidates are listed
    return Options(**options)
