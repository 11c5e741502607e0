"""The options that say how to read a file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cascade_errors import InvalidError

DATE_ORDERS = ("dmy", "mdy")
DECIMALS = (".", ",")
TIME_UNITS = ("s", "ms", "us", "ns", "excel")
ATTRIBUTE_TYPES = ("text", "number", "boolean", "date", "tags", "vector")


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of `cascade import`. Whatever is left at None is detected from the file."""

    encoding: str | None = None  # --encoding
    separator: str | None = None  # --separator
    quotes: bool = True  # --no-quotes
    header: bool | None = None  # --header, --no-header
    sheet: str | None = None  # --sheet
    columns: Mapping[str, str] = field(default_factory=dict)  # --column FIELD=COLUMN
    ignore: Collection[str] = ()  # --ignore COLUMN
    types: Mapping[str, str] = field(default_factory=dict)  # --type COLUMN=TYPE
    events: Mapping[str, str] = field(default_factory=dict)  # --event NAME=KNOWN, --event NAME=STRENGTH
    decimal: str | None = None  # --decimal
    date_order: str | None = None  # --date-order
    time_unit: str | None = None  # --time-unit

    def __post_init__(self) -> None:
        _check_choice("--decimal", self.decimal, DECIMALS)
        _check_choice("--date-order", self.date_order, DATE_ORDERS)
        _check_choice("--time-unit", self.time_unit, TIME_UNITS)
        for attribute_type in self.types.values():
            _check_choice("--type", attribute_type, ATTRIBUTE_TYPES)


def _check_choice(option: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise InvalidError(f"{value!r} is not one of {listed}", option)
