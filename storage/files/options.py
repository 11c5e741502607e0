"""What a user can say about a file that does not speak for itself."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cascade_errors import InvalidError

DATE_ORDERS = ("dmy", "mdy")
DECIMALS = (".", ",")
TIME_UNITS = ("s", "ms", "us", "ns", "excel")
ATTRIBUTE_TYPES = ("text", "number", "boolean", "date", "tags", "vector")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None  # --encoding
    separator: str | None = None  # --separator
    quotes: bool = True  # --no-quotes
    header: bool | None = None  # --header, --no-header
    sheet: str | None = None  # --sheet
    columns: Mapping[str, str] = field(default_factory=dict)  # --column FIELD=COLUMN
    ignore: Collection[str] = ()  # --ignore COLUMN
    types: Mapping[str, str] = field(default_factory=dict)  # --type COLUMN=TYPE
    decimal: str | None = None  # --decimal
    date_order: str | None = None  # --date-order
    time_unit: str | None = None  # --time-unit

    def __post_init__(self) -> None:
        for option, value, choices in [
            ("--decimal", self.decimal, DECIMALS),
            ("--date-order", self.date_order, DATE_ORDERS),
            ("--time-unit", self.time_unit, TIME_UNITS),
            *(("--type", name, ATTRIBUTE_TYPES) for name in self.types.values()),
        ]:
            if value is not None and value not in choices:
                raise InvalidError(f"{value!r} is not one of {', '.join(map(repr, choices))}", option)
