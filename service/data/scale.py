"""What ratings and events mean: the scale, the like threshold and each event's strength. Stored with the data."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import orjson

from cascade_errors import InvalidError
from models.core.data import Floats, Scale
from service.store import Store
from storage.data import ratings
from storage.operations import state
from storage.values.events import EVENTS

USUAL = ((0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (-10, 10), (1, 100), (0, 100))
EVENT_STRENGTHS = {"view": 0.2, "play": 0.5, "cart": 0.6, "purchase": 1.0}
_WIDEST = 1_000_000


@dataclass(frozen=True)
class RatingScale:
    low: float = 1.0
    high: float = 5.0
    like: float = 4.0
    events: dict[str, float] = field(default_factory=EVENT_STRENGTHS.copy)

    def __post_init__(self) -> None:
        if not -_WIDEST <= self.low < self.high <= _WIDEST:
            raise InvalidError(f"must run from a lower to a higher number within ±{_WIDEST:,}, not {self}", "scale")
        if not self.low <= self.like <= self.high:
            raise InvalidError(f"{self.like:g} is off the scale {self}", "like")
        for event, strength in self.events.items():
            if event not in EVENTS:
                raise InvalidError(f"unknown event {event!r}; valid ones: {', '.join(EVENTS)}", "events")
            if not 0 < strength <= 1:
                raise InvalidError("must be above 0 and at most 1", f"events.{event}")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @cached_property
    def for_models(self) -> Scale:
        return Scale(float(self.low), float(self.high), float(self.like))

    @cached_property
    def strengths(self) -> Floats:
        """By a pair's event bits: the strongest event's strength. No bits mean an explicit rating."""
        masks = range(2 ** len(EVENTS))
        strongest = (
            max((self.events[name] for name, bit in EVENTS.items() if bit & mask), default=1) for mask in masks
        )
        return np.fromiter(strongest, np.float32)

    def check(self, rating: float | None, field: str) -> None:
        if rating is not None and not self.low <= rating <= self.high:
            raise InvalidError(f"{rating:g} is off the scale {self}", field)

    def changed(
        self,
        ends: tuple[float, float] | None = None,
        like: float | None = None,
        events: Mapping[str, float] | None = None,
    ) -> "RatingScale":
        """New ends move the like threshold to the top third of the scale, unless one is given."""
        low, high = ends or (self.low, self.high)
        if like is None:
            like = self.like if (low, high) == (self.low, self.high) else _top_third(low, high)
        return replace(self, low=low, high=high, like=like, events={**self.events, **(events or {})})


def _top_third(low: float, high: float) -> float:
    start = low + 2 * (high - low) / 3
    return math.ceil(start) if 3 <= high - low < math.inf else start


def smallest_usual(lowest: float, highest: float) -> tuple[float, float]:
    for low, high in USUAL:
        if low <= lowest and highest <= high:
            return low, high
    raise InvalidError(f"the ratings run from {lowest:g} to {highest:g}, which fits no usual scale; give --scale LO HI")


def of(stored: Mapping[str, Any] | None) -> RatingScale:
    return RatingScale(**(stored or {}))


@lru_cache(8)
def parse(stored: str | None) -> RatingScale:
    return of(orjson.loads(stored or "null"))


def get(store: Store) -> RatingScale:
    return parse(state.revisions(store).scale)


def save(connection: Any, scale: RatingScale) -> None:
    """Refuses a scale that would strand stored ratings."""
    old = of(state.lock(connection).scale)
    stored = ratings.extremes(connection) if scale.low > old.low or scale.high < old.high else None
    if stored and not (scale.low <= stored[0] and stored[1] <= scale.high):
        raise InvalidError(f"stored ratings run from {stored[0]:g} to {stored[1]:g}, which is off {scale}", "scale")
    state.update(connection, scale=asdict(scale))


def change(
    store: Store, ends: tuple[float, float] | None, like: float | None, events: Mapping[str, float] | None = None
) -> RatingScale:
    with store.write() as connection:
        scale = of(state.lock(connection).scale).changed(ends, like, events)
        save(connection, scale)
    return scale
