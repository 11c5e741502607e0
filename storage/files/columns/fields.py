"""Which column holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cascade_errors import InvalidError
from storage.files.limits import MAX_COLUMNS
from storage.files.options import ReadOptions

# Each field's names come in ranks. The best rank present decides; two names of that rank are ambiguous.
Ranks = tuple[str, ...]

_PEOPLE = "user customer member visitor listener reader reviewer client account person profile"
_THINGS = "item product movie film book song track article video game business recipe anime content"
_USER_IDS, _ITEM_IDS = (" ".join(f"{noun}id" for noun in nouns.split()) for nouns in (_PEOPLE, _THINGS))
_USER = (f"{_PEOPLE} uid", "username")
_ITEM = ("sku isbn asin stockcode iid", "artistid albumid", _THINGS, "artist")
_TIME = "time date datetime ts ratedat ratedon eventtime unixtime unixtimestamp unixreviewtime"

RATINGS: dict[str, Ranks] = {
    "user_id": ("userid", _USER_IDS, *_USER),
    "item_id": ("itemid", _ITEM_IDS, *_ITEM),
    "rating": ("rating", "ratings stars score rate overall bookrating userrating starrating ratingvalue"),
    "timestamp": ("timestamp", f"{_TIME} ratingdate reviewdate daterated", "createdat updatedat created updated"),
}
EVENT: dict[str, Ranks] = {"event": ("event", "eventtype")}
ENTITIES: dict[str, dict[str, Ranks]] = {
    "items": {
        "item_id": ("itemid", f"id {_ITEM_IDS}", *_ITEM),
        "attributes": ("attributes",),
        "hidden": ("hidden", "ishidden"),
    },
    "users": {"user_id": ("userid", f"id {_USER_IDS}", *_USER), "attributes": ("attributes",)},
}


def key(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one name, as are `Rating (1-5)` and `rating`."""
    return re.sub(r"\([^()]*\)$|[\W_]", "", name.casefold()) or name


def listing(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:30]) + (", ..." if len(shown) > 30 else "")


def find_column(name: str, columns: Sequence[str], option: str) -> str:
    """The column that an option names or numbers."""
    if name in columns:
        return name
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    found = [column for column in columns if key(column) == key(name)]
    if len(found) != 1:
        raise InvalidError(f"no one column is called {name!r}; the columns are {listing(columns)}", option)
    return found[0]


@dataclass(frozen=True)
class Fields:
    """The fields that one import looks for, and what the user said of them."""

    ranks: Mapping[str, Ranks]
    options: ReadOptions

    def __post_init__(self) -> None:
        if unknown := set(self.options.columns) - set(self.ranks):
            raise InvalidError(f"{listing(sorted(unknown))} is not among the fields {listing(self.ranks)}", "--column")

    @property
    def required(self) -> list[str]:
        return [field for field in self.ranks if field.endswith("_id")]

    def named_in(self, cells: Sequence[str]) -> set[str]:
        """The fields that a row would name, if it were the header."""
        keys = {key(cell.strip()) for cell in cells[:MAX_COLUMNS] if cell}
        given = {field: key(name) for field, name in self.options.columns.items() if not name.isdecimal()}
        return {
            field for field, ranks in self.ranks.items() if keys & {*" ".join(ranks).split(), given.get(field, field)}
        }

    def ignored(self, columns: Sequence[str]) -> list[str]:
        return [find_column(name, columns, "--ignore") for name in self.options.ignore]

    def match(self, columns: Sequence[str], has_header: bool) -> dict[str, str]:
        """Field to column."""
        found = {field: find_column(name, columns, "--column") for field, name in self.options.columns.items()}
        if len(set(found.values())) < len(found):
            raise InvalidError("one column cannot hold two fields", "--column")
        taken = {*found.values(), *self.ignored(columns)}
        free = [column for column in columns if column not in taken]
        wanted = [field for field in self.ranks if field not in found]
        if has_header:
            found |= {field: column for field in wanted if (column := self._by_name(field, free))}
        else:
            ordered = [field for field in wanted if field in RATINGS]
            found |= dict(zip(ordered, free, strict=False))
        for field in self.required:
            if field not in found:
                hint = ", or pass --no-header if these are values" if has_header and len(found) < 2 else ""
                raise InvalidError(
                    f"no {field} column among {listing(columns)}; name it with --column {field}=NAME{hint}"
                )
        return {field: found[field] for field in self.ranks if field in found}

    def _by_name(self, field: str, columns: Sequence[str]) -> str | None:
        for rank in self.ranks[field]:
            found = [column for column in columns if key(column) in rank.split()]
            if len(found) > 1:
                raise InvalidError(f"{listing(found)} could each be {field}; choose with --column {field}=NAME")
            if found:
                return found[0]
        return None
