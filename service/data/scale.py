"""The store's rating scale: its ends, the lowest rating that is a like, and the strength of each event."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import orjson

from cascade_errors import InvalidError
from models.core.data import Scale
from service.store import Store
from storage.data import event_types, ratings
from storage.operations import state
from storage.values.events import LIKE, MAX_TYPES, RATING, STRENGTHS, check_name

# The scales that a first import may take, in the order in which they are tried.
_USUAL_ENDS = ((0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (-10, 10), (1, 100), (0, 100))
_WIDEST = 1_000_000


@dataclass(frozen=True)
class RatingScale:
    """What ratings and events mean. `events` has each type's strength: how much of a like it is, from −1 to 1."""

    low: float = 1.0
    high: float = 5.0
    like: float = 4.0
    events: dict[str, float] = field(default_factory=STRENGTHS.copy)

    def __post_init__(self) -> None:
        if not -_WIDEST <= self.low < self.high <= _WIDEST:
            raise InvalidError(f"must run from a lower to a higher number within ±{_WIDEST:,}, not {self}", "scale")
        if not self.low <= self.like <= self.high:
            raise InvalidError(f"{self.like:g} is off the scale {self}", "like")
        if len(self.events) > MAX_TYPES:
            raise InvalidError(f"a store has at most {MAX_TYPES} types of event", "events")
        for event, strength in self.events.items():
            check_name(event)
            if not -1 <= strength <= 1:
                raise InvalidError("must be from -1 to 1", f"events.{event}")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @cached_property
    def for_models(self) -> Scale:
        """The ends and the like threshold, in the form that methods take."""
        return Scale(float(self.low), float(self.high), float(self.like))

    @cached_property
    def row_strengths(self) -> dict[str, float]:
        """The strength of each kind of row, as `Events.of` takes it: NaN for a rating and for a like."""
        return self.events | {LIKE: math.nan, RATING: math.nan}

    @cached_property
    def impressions(self) -> frozenset[str]:
        """The types of strength 0."""
        return frozenset(name for name, strength in self.events.items() if strength == 0)

    def check_event(self, name: str, field: str) -> None:
        """Raise InvalidError unless this is the name of a type."""
        if name not in self.events:
            raise InvalidError(f"unknown event {name[:50]!r}; valid ones: {', '.join(self.events)}", field)

    def check_kind(self, name: str, field: str) -> None:
        """Raise InvalidError unless this is the name of a type, "like" or "rating"."""
        if name not in self.row_strengths:
            raise InvalidError(f"unknown kind of row {name[:50]!r}; valid ones: {', '.join(self.row_strengths)}", field)

    def check(self, rating: float | None, field: str) -> None:
        """Raise InvalidError if the rating is off the scale."""
        if rating is not None and not self.low <= rating <= self.high:
            raise InvalidError(f"{rating:g} is off the scale {self}", field)

    def changed(
        self,
        ends: tuple[float, float] | None = None,
        like: float | None = None,
        events: Mapping[str, float] | None = None,
    ) -> "RatingScale":
        """Return a copy with these changes. New ends without `like` make the top third of the scale a like."""
        low, high = ends or (self.low, self.high)
        if like is None:
            same_ends = (low, high) == (self.low, self.high)
            like = self.like if same_ends else _top_third(low, high)
        strengths = self.events | dict(events or {})
        return replace(self, low=low, high=high, like=like, events=strengths)


def _top_third(low: float, high: float) -> float:
    """Return where the top third of a scale starts, rounded up to a whole rating unless the scale is narrow."""
    start = low + 2 * (high - low) / 3
    return math.ceil(start) if 3 <= high - low < math.inf else start


def smallest_usual(lowest: float, highest: float) -> tuple[float, float]:
    """Return the ends of the first usual scale that holds ratings from `lowest` to `highest`."""
    for low, high in _USUAL_ENDS:
        if low <= lowest and highest <= high:
            return low, high
    raise InvalidError(f"the ratings run from {lowest:g} to {highest:g}, which fits no usual scale; give --scale LO HI")


def of(stored: Mapping[str, Any] | None) -> RatingScale:
    """Return the scale whose fields are stored, or the default scale if none are."""
    fields = dict(stored or {})
    fields["events"] = STRENGTHS | fields.get("events", {})
    return RatingScale(**fields)


@lru_cache(8)
def parse(stored: str | None) -> RatingScale:
    """Return the scale that is stored as this JSON text. Cached, since requests read it."""
    return of(orjson.loads(stored or "null"))


def get(store: Store) -> RatingScale:
    """Return the store's current scale."""
    return parse(state.revisions(store).scale)


def save(connection: Any, scale: RatingScale) -> None:
    """Store the scale in the caller's transaction. Raise InvalidError if a stored rating would be off it."""
    old = of(state.lock(connection).scale)
    is_narrower = scale.low > old.low or scale.high < old.high
    extremes = ratings.extremes(connection) if is_narrower else None
    if extremes:
        lowest, highest = extremes
        if lowest < scale.low or highest > scale.high:
            raise InvalidError(f"stored ratings run from {lowest:g} to {highest:g}, which is off {scale}", "scale")
    now_counted = old.impressions - scale.impressions
    if now_counted:
        event_types.count_as_events(connection, now_counted)
    state.update(connection, scale=asdict(scale))


def change(
    store: Store, ends: tuple[float, float] | None, like: float | None, events: Mapping[str, float] | None = None
) -> RatingScale:
    """Change the given parts of the store's scale, and return the new scale."""
    with store.write() as connection:
        old = of(state.lock(connection).scale)
        scale = old.changed(ends, like, events)
        save(connection, scale)
    return scale
