"""What a request may ask of its list."""

from typing import NamedTuple

from cascade_errors import InvalidError

MAX_DEPTH = 1000
MAX_CANDIDATES = 5000
MAX_MEMBERS = 50
MAX_BASKET = 500
MAX_BOOST = 1000
LEADING_FACTOR = 100  # a boost by this much puts its matches ahead of all other items
MAX_BOOSTS = 10
MAX_PINS = 20
MAX_LIMITS = 5
MAX_ATTRIBUTES = 50
MAX_INTERESTS = 50
MAX_QUERY = 200
# These repeat models.ranking.groups, which is too slow to import for `cascade --help`.
STRATEGIES = ("average", "least-misery", "nash")


class JoinedIds(str):
    """Text from a query or a command line that is one item's id, or else several ids with commas between them.

    An id may hold a comma, so only the catalogue can tell which. It equals plain text, so keep it out of cache keys.
    """


class Boost(NamedTuple):
    """A factor for the scores of the items that match a filter."""

    filter: str
    factor: float = 2.0


class Pin(NamedTuple):
    """A place, counted from 1, for one item or for the best that matches a filter."""

    position: int
    item_id: str | None = None
    filter: str | None = None


class Options(NamedTuple):
    """The options of every list call. They are hashable, because they are part of the answer cache's key."""

    n: int = 10
    offset: int = 0
    filter: str | None = None
    placement_filter: str | None = None  # holds beside `filter`
    from_placement: frozenset[str] = frozenset()  # the names of the options that are the placement's
    exclude: tuple[str, ...] = ()
    include_seen: bool = False
    hide_after: tuple[str, ...] | None = None
    only_seen: bool = False
    candidates: tuple[str, ...] | None = None
    basket: tuple[str, ...] = ()
    interests: tuple[tuple[str, str | float | bool], ...] = ()  # an attribute's name and one of its values
    query: str | None = None
    boost: str | None = None
    boost_factor: float = 2.0
    boosts: tuple[Boost, ...] = ()
    pins: tuple[Pin, ...] = ()
    limit_per: tuple[tuple[str, int], ...] = ()  # an attribute's name, and the most items with one value of it
    diversity: float = 0.0
    explore: float = 0.0
    seed: int = 0
    explain: bool = False
    attributes: tuple[str, ...] = ()
    model: int | None = None

    @property
    def depth(self) -> int:
        """The length of the list up to the end of this page. Raises if that is over the limit."""
        depth = self.n + self.offset
        n_candidates = len(self.candidates or ())
        if depth > max(MAX_DEPTH, n_candidates):
            raise InvalidError(f"n + offset must be at most {MAX_DEPTH}, not {depth}", "n")
        return depth
