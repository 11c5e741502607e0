"""What a request may ask of its list."""

from typing import NamedTuple

from cascade_errors import InvalidError

MAX_DEPTH = 1000
MAX_CANDIDATES = 5000
MAX_MEMBERS = 50
MAX_BASKET = 500
MAX_BOOST = 1000
# These repeat models.ranking.groups, which is too slow to import for `cascade --help`.
STRATEGIES = ("average", "least-misery", "nash")


class JoinedIds(str):
    """Text from a query or a command line that is one item's id, or else several ids with commas between them.

    An id may hold a comma, so only the catalogue can tell which. It equals plain text, so keep it out of cache keys.
    """


class Options(NamedTuple):
    """The options of every list call. They are hashable, because they are part of the answer cache's key."""

    n: int = 10
    offset: int = 0
    filter: str | None = None
    exclude: tuple[str, ...] = ()
    include_seen: bool = False
    hide_after: tuple[str, ...] | None = None
    only_seen: bool = False
    candidates: tuple[str, ...] | None = None
    basket: tuple[str, ...] = ()
    boost: str | None = None
    boost_factor: float = 2.0
    diversity: float = 0.0
    explore: float = 0.0
    seed: int = 0
    explain: bool = False
    model: int | None = None

    @property
    def depth(self) -> int:
        """The length of the list up to the end of this page. Raises if that is over the limit."""
        depth = self.n + self.offset
        n_candidates = len(self.candidates or ())
        if depth > max(MAX_DEPTH, n_candidates):
            raise InvalidError(f"n + offset must be at most {MAX_DEPTH}, not {depth}", "n")
        return depth
