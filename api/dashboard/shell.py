"""What surrounds every page: redirects, cookies, the headers, errors and assets."""

from importlib import util
from pathlib import Path
from typing import Any

import flask
from werkzeug.exceptions import HTTPException, NotFound

from api.dashboard import forms
from api.dashboard.formats import is_https, link
from api.http import errors

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_NO_PAGE = "There is no page at this address."


def attach(dashboard: flask.Blueprint) -> None:
    """Add the headers, the error pages and the routes that belong to no one page."""
    dashboard.after_request(_add_headers)
    for kind in (HTTPException, 404, *forms.REFUSALS):
        dashboard.register_error_handler(kind, _error_page)
    dashboard.add_url_rule("/assets/<name>", view_func=asset)
    dashboard.add_url_rule("/<path:rest>", view_func=no_page, methods=["GET", "POST"])


def go(endpoint: str, **values: Any) -> Any:
    """Return a redirect to a dashboard page."""
    return flask.redirect(link(endpoint, **values), 303)


def set_cookie(response: Any, name: str, text: str, max_age: int | None = None) -> flask.Response:
    """Return the response with a cookie that only the dashboard gets, and that no script can read."""
    path = f"{flask.request.script_root}/dashboard"
    response.set_cookie(name, text, max_age, path=path, secure=is_https(), httponly=True, samesite="Lax")
    return response


def asset(name: str) -> Any:
    """Send a file from static/, or Plotly's script from its Python package."""
    folder = Path(__file__).with_name("static")
    if name == "plotly.min.js":
        plotly = util.find_spec("plotly")  # finds the package without importing it
        if plotly:
            folder = Path(str(plotly.origin)).with_name("package_data")
    return flask.send_from_directory(folder, name)


def no_page(rest: str) -> Any:
    """Answer an address under /dashboard that no page has."""
    raise NotFound(_NO_PAGE)


def wrong_address(error: Exception) -> Any:
    """Answer any other unknown address: with a page for a browser, and with the API's error for a program."""
    if flask.request.accept_mimetypes.best != "text/html":
        return errors.respond(error)
    return _add_headers(_error_page(NotFound(_NO_PAGE)))


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers["Content-Security-Policy"] = _CONTENT_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    if flask.request.endpoint != "dashboard.asset":
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
    return response


def _error_page(error: Exception) -> flask.Response:
    problem = forms.Problem.of(error)
    return flask.make_response(flask.render_template("error.html", problem=problem), problem.status)
