"""The pages of a long table."""

from collections.abc import Callable, Mapping
from typing import Any

import flask
import marshmallow as ma

from api.dashboard import forms
from api.dashboard.formats import this_page
from api.http.fields import whole


def page(fetch: Callable[[int, int], Mapping[str, Any]], size: int, name: str = "offset") -> dict[str, Any]:
    """Return the `items` and the `total` that `fetch(size, offset)` gives, with what the pager needs.

    `name` is that of the offset in the query. A request for a page past the end is sent to the last page.
    """
    offset = forms.read(ma.Schema.from_dict({name: whole(0, load_default=0)}))[name]
    found = fetch(size, offset)
    if offset and offset >= found["total"]:
        last_offset = max(found["total"] - 1, 0) // size * size
        flask.abort(flask.redirect(flask.request.script_root + flask.request.path + this_page(**{name: last_offset})))
    return {**found, "size": size, "offset": offset, "name": name}
