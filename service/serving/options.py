"""What a request may ask of its list."""

from typing import NamedTuple

from cascade_errors import InvalidError

MAX_DEPTH = 1000
MAX_CANDIDATES = 5000
MAX_MEMBERS = 50
MAX_BOOST = 1000
STRATEGIES = ("average", "least-misery", "nash")  # of models.groups, which is too slow to import for `--help`


class Options(NamedTuple):
    n: int = 10
    offset: int = 0
    filter: str | None = None
    exclude: tuple[str, ...] = ()
    include_seen: bool = False
    candidates: tuple[str, ...] | None = None
    boost: str | None = None
    boost_factor: float = 2.0
    diversity: float = 0.0
    explore: float = 0.0
    seed: int = 0
    explain: bool = False
    model: int | None = None

    @property
    def depth(self) -> int:
        if (depth := self.n + self.offset) > max(MAX_DEPTH, len(self.candidates or ())):
            raise InvalidError(f"n + offset must be at most {MAX_DEPTH}, not {depth}", "n")
        return depth
