"""Who gets in: the session, and the check that a form is genuine."""

import hmac
from typing import Any

import flask
from werkzeug.exceptions import Forbidden

from api.dashboard.formats import link
from api.dashboard.shell import go, set_cookie
from api.http.context import store
from service.access import sessions

_COOKIE = "cascade_session"


def attach(dashboard: flask.Blueprint) -> None:
    """Guard every page, and add the routes that open and end a session."""
    dashboard.before_request(guard)
    dashboard.add_url_rule("/sign-in", view_func=sign_in, methods=["GET", "POST"])
    dashboard.add_url_rule("/sign-out", view_func=sign_out, methods=["POST"])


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
            return go("sign_in", next=_link_to_remember())
        flask.g.signed_in = True
    if request.method == "POST" and not _form_is_genuine():
        raise Forbidden("This form has expired, or came from another site. Reload its page and try again.")
    return None


def _link_to_remember() -> str | None:
    request = flask.request
    if request.method != "GET" or request.endpoint == "dashboard.overview.show":
        return None
    return request.script_root + request.full_path.removesuffix("?")


def _remembered_link() -> str:
    """Return the page that was asked for before signing in. Only a page of the dashboard is followed."""
    home = link("overview.show")
    wanted = flask.request.args.get("next", "")
    return wanted if wanted.startswith(home.rstrip("/") + "/") and wanted.isprintable() else home


def _form_is_genuine() -> bool:
    # Another port or subdomain can plant a cookie, but browsers say where a request comes from.
    origin = flask.request.headers.get("Sec-Fetch-Site", "same-origin")
    if origin not in ("same-origin", "none"):
        return False
    sent_token = flask.request.form.get("csrf_token", "")
    return hmac.compare_digest(sent_token.encode(), flask.g.form_token.encode())


def sign_in() -> Any:
    """Show the sign-in form, or open a session for the admin key that it posts."""
    if flask.request.method != "POST":
        return _sign_in_page(refused=False)
    key = flask.request.form.get("key", "").strip()
    token = sessions.sign_in(store(), key)
    if not token:
        return _sign_in_page(refused=True)
    sessions.sign_out(store(), flask.g.token)  # the browser is about to forget that token, and could never end it
    return set_cookie(flask.redirect(_remembered_link(), 303), _COOKIE, token)


def _sign_in_page(refused: bool) -> flask.Response:
    html = flask.render_template("sign_in.html", refused=refused)
    page = flask.make_response(html, 401 if refused else 200)
    if _COOKIE in flask.request.cookies:
        return page
    return set_cookie(page, _COOKIE, flask.g.token)


def sign_out() -> Any:
    """End the session, and give the browser a new token."""
    sessions.sign_out(store(), flask.g.token)
    return set_cookie(go("sign_in"), _COOKIE, sessions.new_token())
