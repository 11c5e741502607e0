"""What lists earned: the events that carry their ids, as counts, rates and value."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evaluation.metrics.ratios import Ratio
from service.placements import list_ids
from service.placements.list_ids import BUCKETS, ListId, Signer
from service.placements.names import check_name
from service.store import Store
from storage.data import aliases
from storage.evaluation import attribution
from storage.evaluation.attribution import Cell
from storage.operations import state
from storage.values import timestamps


def _zeros() -> list[float]:
    return [0.0] * BUCKETS


@dataclass
class Tally:
    """Some lists and their events. A list of numbers has one for each bucket of users."""

    lists: list[float] = field(default_factory=_zeros)
    value: list[float] = field(default_factory=_zeros)
    lists_with: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(_zeros))  # by type of event
    events: Counter[str] = field(default_factory=Counter)

    def rate(self, event: str) -> Ratio:
        """Return the share of the lists that led to at least one such event."""
        return Ratio(np.array(self.lists_with.get(event) or _zeros()), np.array(self.lists))

    def value_per_list(self) -> Ratio:
        return Ratio(np.array(self.value), np.array(self.lists))

    def describe(self) -> dict[str, Any]:
        """Return the figures as the API shows them."""
        rates = {event: self.rate(event) for event in sorted(self.events)}
        value_interval = self.value_per_list().interval()
        return {
            "lists": int(sum(self.lists)),
            "events": dict(sorted(self.events.items())),
            "value": round(sum(self.value), 6),  # without the noise of adding in binary
            "rates": {event: rate.value() for event, rate in rates.items()},
            "intervals": {event: share_interval(rate) for event, rate in rates.items()},
            "value_per_list": self.value_per_list().value(),
            "value_interval": list(value_interval) if value_interval else None,
        }


def share_interval(rate: Ratio) -> list[float] | None:
    """Return a rate's confidence interval, within 0 and 1."""
    interval = rate.interval()
    return None if interval is None else np.clip(interval, 0, 1).tolist()


def of_placement(store: Store, name: str, days: int) -> dict[str, Any]:
    """Return the results of the lists that a placement served on so many days up to today."""
    tallies = _tally_placement(store, name, _last_days(days), lambda cell: 0)
    return {"name": name, "days": days, **tallies[0].describe()}


def by_day(store: Store, name: str, days: int) -> list[dict[str, Any]]:
    """Return the same for each of those days, oldest first. An event counts for the day of its list."""
    period = _last_days(days)
    tallies = _tally_placement(store, name, period, lambda cell: cell.day)
    return [{"day": timestamps.to_iso(day * timestamps.DAY)[:10], **tallies[day].describe()} for day in period]


def _last_days(days: int) -> range:
    tomorrow = timestamps.today() + 1
    return range(tomorrow - days, tomorrow)


def _tally_placement(
    store: Store, name: str, period: range, group_of: Callable[[Cell], int]
) -> Mapping[int | None, Tally]:
    check_name(name, "name")
    with store.snapshot() as connection:
        counts = attribution.counts_of_placement(connection, name, period.start)
        # Also the days without a count, which a crash may have lost.
        return _tally(connection, counts, [(name, day) for day in period], group_of)


def of_test(connection: Any, test_id: int, started_at: int) -> tuple[Tally, Tally]:
    """Return the tallies of an A/B test's control and of its challenger."""
    counts = attribution.counts_of_test(connection, test_id, started_at // timestamps.DAY)
    placement_days = sorted({(cell.placement, cell.day) for cell in counts})
    tallies = _tally(connection, counts, placement_days, lambda cell: cell.arm if cell.test_id == test_id else None)
    return tallies[0], tallies[1]


def _tally(
    connection: Any,
    counts: Mapping[Cell, int],
    placement_days: Iterable[tuple[str, int]],
    group_of: Callable[[Cell], int | None],
) -> Mapping[int | None, Tally]:
    """Add up the counts, and the events of these placements and days, in the groups that `group_of` puts them in."""
    tallies: dict[int | None, Tally] = defaultdict(Tally)
    for cell, lists in counts.items():
        tallies[group_of(cell)].lists[cell.bucket] += lists

    signer = Signer(state.read(connection).list_secret)
    for placement, day in placement_days:
        counted = set()  # several users may have an event for one anonymous list
        for list_id, event, count, value in _attributed(connection, signer, placement, day):
            cell = list_id.cell
            tally = tallies[group_of(cell)]
            tally.events[event] += count
            tally.value[cell.bucket] += value
            if list_id.is_anonymous:
                if (list_id, event) in counted:
                    continue
                counted.add((list_id, event))
            tally.lists_with[event][cell.bucket] += 1
    return tallies


class _Attributed(NamedTuple):
    """One user's rows of one type that one list led to."""

    list_id: ListId
    event: str
    quantity: int
    value: float


def _attributed(connection: Any, signer: Signer, placement: str, day: int) -> Iterator[_Attributed]:
    """Yield the rows that carry the genuine id of one of these lists, if it was their user's or anyone's."""
    of_others = []
    for text, user_id, event, count, value in attribution.rows_between(connection, *list_ids.range_of(placement, day)):
        list_id = signer.read(text)
        if list_id is None:
            continue
        row = _Attributed(list_id, event, count, value or 0.0)
        if list_id.is_anonymous or list_id.user_hash == signer.hash_user(user_id):
            yield row
        else:
            of_others.append((user_id, row))

    # The list may have been served before its user was merged into this one.
    merged = aliases.of_users(connection, {user_id for user_id, _ in of_others})
    former_selves = {(user_id, signer.hash_user(alias_id)) for alias_id, user_id in merged.items()}
    yield from (row for user_id, row in of_others if (user_id, row.list_id.user_hash) in former_selves)
