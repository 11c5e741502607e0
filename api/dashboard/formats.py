"""How templates show numbers, times and items."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import flask
import orjson
from jinja2 import Undefined

from evaluation.metrics.glossary import METRICS
from service.data import titles
from service.monitoring import ab_reports, ab_tests
from storage.values import timestamps

_NOTHING = "–"
_MOST_ENTRIES = 4
_MOST_CHARACTERS = 60
_MOST_TRAITS = 3


def number(value: float | Undefined | None, places: int = 3, sign: str = "") -> str:
    """Format a number with thousands separators. With `sign="+"`, a positive one shows its sign too."""
    if value is None or isinstance(value, Undefined):
        return _NOTHING
    return f"{value:{sign},.{places}f}"


def percent(value: float | None, places: int = 1, sign: str = "") -> str:
    """Format a share as a percentage."""
    if value is None:
        return _NOTHING
    return f"{value:{sign}.{places}%}"


def day(timestamp: int) -> str:
    """Format a time as its date in UTC."""
    return timestamps.to_iso(timestamp)[:10]


def moment(timestamp: int | None) -> str:
    """Format a time in UTC, to the minute."""
    if timestamp is None:
        return _NOTHING
    date, _, time = timestamps.to_iso(timestamp).partition("T")
    return f"{date} {time[:5]} UTC"


def timing(schedule: Mapping[str, Any]) -> str:
    """Say when a schedule runs."""
    start = moment(schedule["next_at"])
    return f"every {schedule['every_hours']:g} hours from {start}" if schedule["every_hours"] else f"once, at {start}"


def value(given: Any) -> str:
    """Format the value of an attribute or a parameter, and shorten it if it is long."""
    if given is None:
        return _NOTHING
    if isinstance(given, float):
        return f"{given:g}"
    if isinstance(given, list):
        text = ", ".join(value(entry) for entry in given[:_MOST_ENTRIES])
        if len(given) > _MOST_ENTRIES:
            text += " …"
    else:
        text = str(given)
    if len(text) > _MOST_CHARACTERS:
        return text[: _MOST_CHARACTERS - 1] + "…"
    return text


def json(given: Any) -> str:
    """Format a value as JSON, in full."""
    return orjson.dumps(given).decode()


def item_title(attributes: Mapping[str, Any], item_id: str) -> str:
    """Return an item's title or name, or else its id."""
    return value(titles.title(attributes) or item_id)


def item_traits(attributes: Mapping[str, Any]) -> str:
    """Return a few of the other attributes in one line. Words say more at a glance than numbers, so they come first."""
    words = []
    numbers = []
    title_name = titles.title_attribute(attributes)
    for name, given in attributes.items():
        if name == title_name:
            continue
        if _is_text(given):
            words.append(value(given))
        else:
            numbers.append(f"{name} {value(given)}")
    traits = words + numbers
    return " · ".join(traits[:_MOST_TRAITS])


def _is_text(given: Any) -> bool:
    if isinstance(given, list) and given:
        return isinstance(given[0], str)
    return isinstance(given, str)


def link(endpoint: str, **values: Any) -> str:
    """Return the URL of a dashboard page."""
    return flask.url_for(f"dashboard.{endpoint}", **values)


def this_page(**changes: Any) -> str:
    """Return the relative URL of the current page, with changes to its query."""
    query = flask.request.args.to_dict() | changes
    return f"?{urlencode(query)}"


def is_https() -> bool:
    """Whether the browser reached the proxy by HTTPS."""
    return flask.request.headers.get("X-Forwarded-Proto") == "https"


FILTERS = {
    function.__name__: function
    for function in (number, percent, day, moment, value, json, zip, item_title, item_traits)
}
GLOBALS: dict[str, Any] = {
    "link": link,
    "this_page": this_page,
    "METRICS": METRICS,
    "TEST_METRICS": {
        "clicks": "Lists with a click",
        "purchases": "Lists with a purchase",
        "value": "Value per list",
        **{name: METRICS[name].label for name in ("hit_rate", "mae", "rmse")},
    },
    "JUDGING_METRICS": ab_tests.METRICS,
    "USUAL_TEST_DAYS": ab_tests.USUAL_DAYS,
    "MIN_TEST_USERS": ab_reports.MIN_USERS,
}
