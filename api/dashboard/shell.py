"""What surrounds every page: the session, the check of forms, the headers, errors and assets."""

import hmac
from importlib import util
from pathlib import Path
from typing import Any

import flask
import marshmallow as ma
from werkzeug.exceptions import Forbidden, HTTPException

from api.http import errors
from api.http.context import store
from cascade_errors import CascadeError
from service.access import sessions

REFUSALS = (ma.ValidationError, CascadeError)
_COOKIE = "cascade_session"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def attach(dashboard: flask.Blueprint) -> None:
    dashboard.before_request(guard)
    dashboard.after_request(_add_headers)
    for kind in (HTTPException, *REFUSALS):
        dashboard.register_error_handler(kind, _error_page)
    dashboard.add_url_rule("/sign-in", view_func=sign_in, methods=["GET", "POST"])
    dashboard.add_url_rule("/sign-out", view_func=sign_out, methods=["POST"])
    dashboard.add_url_rule("/assets/<name>", view_func=asset)


def guard() -> Any:
    request = flask.request
    if request.endpoint == "dashboard.asset":
        return None
    # Before signing in, the token opens no session and only ties the form to this browser.
    token = flask.g.token = request.cookies.get(_COOKIE) or sessions.new_token()
    flask.g.form_token = sessions.form_token(token)
    if request.endpoint != "dashboard.sign_in":
        if not sessions.is_open(store(), token):
            return go("sign_in")
        flask.g.signed_in = True
    if request.method == "POST":
        sent = request.form.get("csrf_token", "").encode()
        # Another port or subdomain can plant a cookie, but browsers say where a request comes from.
        foreign = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
        if foreign or not hmac.compare_digest(sent, flask.g.form_token.encode()):
            raise Forbidden("This form has expired, or came from another site. Reload its page and try again.")
    return None


def go(endpoint: str, **values: Any) -> Any:
    return flask.redirect(flask.url_for(f"dashboard.{endpoint}", **values), 303)


def sign_in() -> Any:
    refused = flask.request.method == "POST"
    if refused and (token := sessions.sign_in(store(), flask.request.form.get("key", "").strip())):
        return _with_cookie(go("overview.show"), token)
    page = flask.make_response(flask.render_template("sign_in.html", refused=refused), 401 if refused else 200)
    return page if _COOKIE in flask.request.cookies else _with_cookie(page, flask.g.token)


def sign_out() -> Any:
    sessions.sign_out(store(), flask.g.token)
    return _with_cookie(go("sign_in"), sessions.new_token())


def _with_cookie(response: flask.Response, token: str) -> flask.Response:
    request = flask.request
    secure = request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(
        _COOKIE, token, path=f"{request.script_root}/dashboard", secure=secure, httponly=True, samesite="Lax"
    )
    return response


def asset(name: str) -> Any:
    folder = Path(__file__).with_name("static")
    if name == "plotly.min.js" and (plotly := util.find_spec("plotly")):  # found, but never imported
        folder = Path(str(plotly.origin)).with_name("package_data")
    return flask.send_from_directory(folder, name)


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update({"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff"})
    if flask.request.endpoint != "dashboard.asset":
        response.headers.update({"Cache-Control": "no-store", "Referrer-Policy": "same-origin"})
    return response


def explain(error: Exception) -> tuple[str, int]:
    """The API's message and status."""
    cause = errors.respond(error).get_json()["error"]
    field = cause["status"] != 404 and cause["field"]
    return f"{field}: {cause['message']}" if field else cause["message"], cause["status"]


def _error_page(error: Exception) -> Any:
    message, status = explain(error)
    return flask.render_template("error.html", message=message, status=status), status
