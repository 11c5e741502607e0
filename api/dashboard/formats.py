"""How templates show numbers, times and items."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import flask
from jinja2 import Undefined

from evaluation.metrics.glossary import METRICS
from storage.values import timestamps

_NOTHING = "–"
_TITLES = ("title", "name")


def number(value: float | Undefined | None, places: int = 3, sign: str = "") -> str:
    return _NOTHING if value is None or isinstance(value, Undefined) else f"{value:{sign},.{places}f}"


def percent(value: float | None, places: int = 1) -> str:
    return _NOTHING if value is None else f"{value:.{places}%}"


def moment(timestamp: int | None) -> str:
    return _NOTHING if timestamp is None else timestamps.to_iso(timestamp)[:16].replace("T", " ")


def value(given: Any) -> str:
    """An attribute's or a parameter's, cut short."""
    if isinstance(given, list):
        given = ", ".join(map(value, given[:4])) + " …" * (len(given) > 4)
    text = _NOTHING if given is None else f"{given:g}" if isinstance(given, float) else str(given)
    return text if len(text) <= 60 else f"{text[:59]}…"


def item_title(attributes: Mapping[str, Any], item_id: str) -> str:
    return value(next((attributes[name] for name in _TITLES if name in attributes), item_id))


def item_traits(attributes: Mapping[str, Any]) -> str:
    """Words say more at a glance than numbers, so they come first."""
    others = sorted((name for name in attributes if name not in _TITLES), key=lambda name: _is_number(attributes[name]))
    shown = (f"{name} " * _is_number(attributes[name]) + value(attributes[name]) for name in others[:3])
    return " · ".join(shown)


def _is_number(given: Any) -> bool:
    return not isinstance(given[0] if isinstance(given, list) and given else given, str)


def link(endpoint: str, **values: Any) -> str:
    return flask.url_for(f"dashboard.{endpoint}", **values)


def this_page(**changes: Any) -> str:
    query = flask.request.args.to_dict() | changes
    return f"?{urlencode(query)}"


FILTERS = {function.__name__: function for function in (number, percent, moment, value, item_title, item_traits)}
GLOBALS: dict[str, Any] = {"link": link, "this_page": this_page, "METRICS": METRICS}
