"""How templates show numbers, times, attributes and links."""

import shlex
from collections.abc import Mapping
from json import dumps
from typing import Any
from urllib.parse import urlencode

import flask
import orjson
from jinja2 import Undefined

from evaluation.metrics.glossary import METRICS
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


def traits(attributes: Mapping[str, Any]) -> str:
    """Return a few attributes in one line. Words say more at a glance than numbers, so they come first."""
    words = []
    numbers = []
    for name, given in attributes.items():
        if _is_text(given):
            words.append(value(given))
        else:
            numbers.append(f"{name} {value(given)}")
    return " · ".join((words + numbers)[:_MOST_TRAITS])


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


def curl_line(path: str, body: Any) -> str:
    """Return the shell command that posts this body to the API, with the key in `$KEY`."""
    scheme = "https" if is_https() else flask.request.scheme
    url = f"{scheme}://{flask.request.host}{flask.request.script_root}{path}"
    data = dumps(body)  # in ASCII, so that no character can act on a terminal
    return f'curl -H "Authorization: Bearer $KEY" {shlex.quote(url)} -d {shlex.quote(data)}'


def is_https() -> bool:
    """Whether the browser reached the proxy by HTTPS."""
    return flask.request.headers.get("X-Forwarded-Proto") == "https"


FILTERS = {function.__name__: function for function in (number, percent, day, moment, value, json, zip, traits)}
GLOBALS: dict[str, Any] = {
    "link": link,
    "this_page": this_page,
    "curl_line": curl_line,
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
