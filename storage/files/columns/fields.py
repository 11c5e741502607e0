"""Find which column holds which field, by the names that files commonly use."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cascade_errors import InvalidError
from storage.files.limits import MAX_COLUMNS
from storage.files.options import ReadOptions

# A field's names come in ranks, the surest first. Each rank is a string of names with spaces between them. The best
# rank that a header has decides, and two columns of that rank are ambiguous.
Ranks = tuple[str, ...]

_PEOPLE = "user customer member visitor listener reader reviewer client account person profile"
_THINGS = "item product movie film book song track article video game business recipe anime content"
_USER_IDS = " ".join(f"{noun}id" for noun in _PEOPLE.split())
_ITEM_IDS = " ".join(f"{noun}id" for noun in _THINGS.split())
_USER = (f"{_PEOPLE} uid", "username")
_ITEM = ("sku isbn asin stockcode iid", "artistid albumid", _THINGS, "artist")
_TIME = "time date datetime ts ratedat ratedon eventtime unixtime unixtimestamp unixreviewtime"

RATINGS: dict[str, Ranks] = {
    "user_id": ("userid", _USER_IDS, *_USER),
    "item_id": ("itemid", _ITEM_IDS, *_ITEM),
    "rating": ("rating", "ratings stars score rate overall bookrating userrating starrating ratingvalue"),
    "timestamp": (
        "timestamp",
        f"{_TIME} ratingdate reviewdate daterated",
        "eventtimestamp timestampms occurredat playedat listenedat watchedat viewedat purchasedat orderedat",
        "createdat updatedat created updated",
        "eventdate orderdate invoicedate purchasedate transactiondate",
    ),
}
QUANTITIES = "quantity qty units itemquantity productquantity orderquantity quantityordered purchasecount"
EVENTS: dict[str, Ranks] = {
    "event": ("event", "eventtype", "eventname", "feedbacktype interactiontype actiontype behaviortype behaviourtype"),
    "count": ("count", f"eventcount plays playcount listens listencount {QUANTITIES}", "weight"),
    "value": ("value", "eventvalue", "linetotal lineamount", "revenue", "salesvalue", "amount"),
    # A file may have several of these, and any of them will do.
    "basket_id": ("basketid", "orderid", "transactionid", "invoiceid", "invoiceno", "invoice", "receiptid", "basket"),
    "list_id": ("listid", "recommendationid"),
}
ENTITIES: dict[str, dict[str, Ranks]] = {
    "items": {
        "item_id": ("itemid", f"id {_ITEM_IDS}", *_ITEM),
        "attributes": ("attributes",),
        "hidden": ("hidden", "ishidden"),
    },
    "users": {"user_id": ("userid", f"id {_USER_IDS}", *_USER), "attributes": ("attributes",)},
}


def name_key(name: str) -> str:
    """Return the form in which names are compared: no case, punctuation or closing note in parentheses.

    So `User ID`, `userId` and `user_id` are one name, as are `Rating (1-5)`, `rating:float` and `rating`.
    """
    return re.sub(r"\([^()]*\)$|:(?:token|float)$|[\W_]", "", name.casefold()) or name


def listing(names: Iterable[str]) -> str:
    """Return names for a message: quoted, and cut short if they are long or many."""
    shown = [repr(name[:40]) for name in names]
    if len(shown) > 30:
        shown = [*shown[:30], "..."]
    return ", ".join(shown)


def find_column(name: str, columns: Sequence[str], option: str) -> str:
    """Return the column that an option names, or numbers from 1. Raise InvalidError unless there is exactly one."""
    if name in columns:
        return name
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    found = [column for column in columns if name_key(column) == name_key(name)]
    if len(found) != 1:
        raise InvalidError(f"no one column is called {name!r}; the columns are {listing(columns)}", option)
    return found[0]


@dataclass(frozen=True)
class Fields:
    """The fields that one import looks for, and the options that say where they are."""

    known_names: Mapping[str, Ranks]
    options: ReadOptions

    def __post_init__(self) -> None:
        unknown = set(self.options.columns) - set(self.known_names)
        if unknown:
            known = listing(self.known_names)
            raise InvalidError(f"{listing(sorted(unknown))} is not among the fields {known}", "--column")

    @property
    def required(self) -> list[str]:
        """The fields that every file must have, which are the ids of users and items."""
        return [field for field in self.known_names if field in ("user_id", "item_id")]

    def named_in(self, cells: Sequence[str]) -> set[str]:
        """Return the fields that a row would name, if it were the header."""
        keys = {name_key(cell.strip()) for cell in cells[:MAX_COLUMNS] if cell}
        named = set()
        for field, ranks in self.known_names.items():
            names = " ".join(ranks).split()
            given = self.options.columns.get(field)
            if given is not None and not given.isdecimal():
                names.append(name_key(given))
            if keys.intersection(names):
                named.add(field)
        return named

    def ignored(self, columns: Sequence[str]) -> list[str]:
        """Return the columns that --ignore names."""
        return [find_column(name, columns, "--ignore") for name in self.options.ignore]

    def match(self, columns: Sequence[str], has_header: bool) -> dict[str, str]:
        """Return the column of each field that has one: as --column says, else by name, else by position."""
        found = {field: find_column(name, columns, "--column") for field, name in self.options.columns.items()}
        if len(set(found.values())) < len(found):
            raise InvalidError("one column cannot hold two fields", "--column")
        taken = {*found.values(), *self.ignored(columns)}
        free = [column for column in columns if column not in taken]
        wanted = [field for field in self.known_names if field not in found]
        if has_header:
            for field in wanted:
                column = self._find_by_name(field, free)
                if column:
                    found[field] = column
        else:
            positional = [field for field in wanted if field in RATINGS]
            found.update(zip(positional, free, strict=False))

        for field in self.required:
            if field not in found:
                message = f"no {field} column among {listing(columns)}; name it with --column {field}=NAME"
                if has_header and len(found) < 2:
                    message += ", or pass --no-header if these are values"
                raise InvalidError(message)
        return {field: found[field] for field in self.known_names if field in found}

    def _find_by_name(self, field: str, columns: Sequence[str]) -> str | None:
        for rank in self.known_names[field]:
            found = [column for column in columns if name_key(column) in rank.split()]
            if len(found) > 1:
                raise InvalidError(f"{listing(found)} could each be {field}; choose with --column {field}=NAME")
            if found:
                return found[0]
        return None
