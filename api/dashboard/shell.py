"""What surrounds every page: the session, the check of forms, the headers, errors and assets."""

import hmac
from importlib import util
from pathlib import Path
from typing import Any

import flask
import marshmallow as ma
from werkzeug.exceptions import Forbidden, HTTPException

from api.dashboard.formats import link
from api.http import errors
from api.http.context import store
from cascade_errors import CascadeError
from service.access import sessions

REFUSALS = (ma.ValidationError, CascadeError)
_COOKIE = "cascade_session"
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def attach(dashboard: flask.Blueprint) -> None:
    """Add the hooks, the error pages and the routes that belong to no one page."""
    dashboard.before_request(guard)
    dashboard.after_request(_add_headers)
    for kind in (HTTPException, *REFUSALS):
        dashboard.register_error_handler(kind, _error_page)
    dashboard.add_url_rule("/sign-in", view_func=sign_in, methods=["GET", "POST"])
    dashboard.add_url_rule("/sign-out", view_func=sign_out, methods=["POST"])
    dashboard.add_url_rule("/assets/<name>", view_func=asset)


def guard() -> Any:
    """Return a redirect to the sign-in page if there is no session, and refuse a forged form."""
    request = flask.request
    if request.endpoint == "dashboard.asset":
        return None
    # Before signing in, the token opens no session and only ties the form to this browser.
    token = request.cookies.get(_COOKIE) or sessions.new_token()
    flask.g.token = token
    flask.g.form_token = sessions.form_token(token)
    if request.endpoint != "dashboard.sign_in":
        if not sessions.is_open(store(), token):
            return go("sign_in")
        flask.g.signed_in = True
    if request.method == "POST" and not _form_is_genuine():
        raise Forbidden("This form has expired, or came from another site. Reload its page and try again.")
    return None


def _form_is_genuine() -> bool:
    # Another port or subdomain can plant a cookie, but browsers say where a request comes from.
    origin = flask.request.headers.get("Sec-Fetch-Site", "same-origin")
    if origin not in ("same-origin", "none"):
        return False
    sent_token = flask.request.form.get("csrf_token", "")
    return hmac.compare_digest(sent_token.encode(), flask.g.form_token.encode())


def go(endpoint: str, **values: Any) -> Any:
    """Return a redirect to a dashboard page."""
    return flask.redirect(link(endpoint, **values), 303)


def sign_in() -> Any:
    """Show the sign-in form, or open a session for the admin key that it posts."""
    if flask.request.method != "POST":
        return _sign_in_page(refused=False)
    key = flask.request.form.get("key", "").strip()
    token = sessions.sign_in(store(), key)
    if not token:
        return _sign_in_page(refused=True)
    return _with_cookie(go("overview.show"), token)


def _sign_in_page(refused: bool) -> flask.Response:
    html = flask.render_template("sign_in.html", refused=refused)
    page = flask.make_response(html, 401 if refused else 200)
    if _COOKIE in flask.request.cookies:
        return page
    return _with_cookie(page, flask.g.token)


def sign_out() -> Any:
    """End the session, and give the browser a new token."""
    sessions.sign_out(store(), flask.g.token)
    return _with_cookie(go("sign_in"), sessions.new_token())


def _with_cookie(response: flask.Response, token: str) -> flask.Response:
    path = f"{flask.request.script_root}/dashboard"
    secure = flask.request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(_COOKIE, token, path=path, secure=secure, httponly=True, samesite="Lax")
    return response


def asset(name: str) -> Any:
    """Send a file from static/, or Plotly's script from its Python package."""
    folder = Path(__file__).with_name("static")
    if name == "plotly.min.js":
        plotly = util.find_spec("plotly")  # finds the package without importing it
        if plotly:
            folder = Path(str(plotly.origin)).with_name("package_data")
    return flask.send_from_directory(folder, name)


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers["Content-Security-Policy"] = _CONTENT_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    if flask.request.endpoint != "dashboard.asset":
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
    return response


def explain(error: Exception) -> tuple[str, int]:
    """Return the message and the status that the API would give for an error."""
    cause = errors.respond(error).get_json()["error"]
    message = cause["message"]
    if cause["field"] and cause["status"] != 404:
        message = f"{cause['field']}: {message}"
    return message, cause["status"]


def _error_page(error: Exception) -> Any:
    message, status = explain(error)
    return flask.render_template("error.html", message=message, status=status), status
