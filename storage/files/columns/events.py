"""Read a column of event names: the store's types, their usual spellings, and the names that --event explains."""

import re
from collections.abc import Collection, Mapping, Sequence
from shlex import quote

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.fields import listing
from storage.files.faults import Fault
from storage.values.events import LIKE, RATING, check_name

# Only spellings that can mean nothing else. "star" may be a like or a bookmark, and "unlike" is no dislike.
_SPELLINGS = {
    "view": "views viewed pv pageview pageviewed viewitem itemview itemviewed viewproduct productview productviewed "
    "viewcontent detailview detailpageview",
    "click": "clicks clicked selectitem itemclick itemclicked productclick productclicked",
    "cart": "carts addtocart addedtocart addcart cartadd addtobasket addtobag basket productadded productaddedtocart",
    "remove_from_cart": "removedfromcart removecart cartremove removefrombasket removefrombag productremoved",
    "purchase": "purchases purchased buy bought transaction order orders ordered ordercompleted purchasecomplete",
    "play": "plays played listen listened stream streamed scrobble mediaplay",
    "watch": "watches watched",
    "wishlist": "wishlisted addtowishlist addedtowishlist productaddedtowishlist fav favorite favourite",
    "impression": "impressions shown",
    "skip": "skips skipped",
    "dislike": "dislikes disliked thumbsdown thumbdown downvote",
    LIKE: "like likes liked thumbsup thumbup upvote",
    RATING: "rating ratings rate rated",
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)")
_ADVISED_NAMES = 30


def event_key(name: str) -> str:
    """Return the form in which event names are compared: `Add to cart` is `add_to_cart`, but `-1` is not `1`."""
    return re.sub(r"(?<=[^\W\d])[\s_.-]+", "", name.casefold())


class EventNames:
    """What the names in a file mean, given the store's types and the pairs of --event."""

    def __init__(self, types: Collection[str], explained: Mapping[str, str]) -> None:
        self.types = list(types)
        self.strengths: dict[str, float] = {}  # the types that --event NAME=STRENGTH adds or changes
        self._explained: dict[str, str] = {}
        for name, meaning in explained.items():
            if _NUMBER.fullmatch(meaning):
                self._explained[name] = self._add_type(name, float(meaning))
        for name, meaning in explained.items():
            if name not in self._explained:
                self._explained[name] = self._require_known(meaning)

    def meaning(self, name: str) -> str | None:
        """Return the type that a name in the file stands for, or LIKE or RATING. Return None if it is unknown."""
        explained = _find(name, self._explained)
        if explained is not None:
            return self._explained[explained]
        return self._known(name)

    def _known(self, name: str) -> str | None:
        return _find(name, self.types) or _MEANINGS.get(event_key(name))

    def _require_known(self, name: str) -> str:
        known = self._known(name)
        if known is None:
            raise InvalidError(f"{name!r} is neither a strength nor one of {listing([LIKE, *self.types])}", "--event")
        return known

    def _add_type(self, name: str, strength: float) -> str:
        """Record a type's strength, and return the type's name in the store."""
        event = _find(name, self.types)
        if event is None:
            event = re.sub(r"[^\w.-]+", "_", name)
            check_name(event)
            self.types.append(event)
        self.strengths[event] = strength
        return event


def _find(name: str, candidates: Collection[str]) -> str | None:
    """Return the candidate that is this name, or else the first that is spelled like it."""
    if name in candidates:
        return name
    key = event_key(name)
    return next((candidate for candidate in candidates if event_key(candidate) == key), None)


def read_events(cells: pl.Series, column: str, names: EventNames) -> tuple[pl.Series, Fault]:
    """Return each row's type, LIKE or RATING, null where the cell is empty, and the fault of unknown names."""
    spellings = [name for name in cells.drop_nulls().unique(maintain_order=True) if name]
    meanings = {name: names.meaning(name.strip()) for name in spellings}
    respelled = {name: meaning for name, meaning in (meanings | {"": None}).items() if meaning != name}
    events = cells.replace(respelled)
    unknown = [name for name, meaning in meanings.items() if meaning is None]
    advice = f"{advise_on_names(unknown, names)} If the column holds no events, pass --ignore {quote(column)}."
    return events, Fault((cells != "") & events.is_null(), "is not a known event", "event", column, advice)


def advise_on_names(unknown: Sequence[str], names: EventNames) -> str:
    """Return sentences that tell the user how to explain these names."""
    shown = [name for name in unknown[:_ADVISED_NAMES] if name.isprintable()]
    options = " ".join(f"--event {quote(name[:60])}=KNOWN" for name in shown)
    return (
        f"Say what the unknown events mean, with {options}. KNOWN is one of {listing([LIKE, *names.types])}. "
        "A strength from -1 to 1 in its place adds a new type."
    )
