"""The dashboard: pages made on the server, with charts drawn by Plotly in the browser."""

from typing import Any

import flask

from api.dashboard import formats, notices, shell, sign_in
from api.dashboard.pages import experiments, items, live, overview, placements, results, schedules, try_it, users
from api.http import auth

_PAGES = (overview, try_it, placements, items, users, live, experiments, schedules, results)


def register(app: flask.Flask) -> None:
    """Add the dashboard's pages to the application, under /dashboard."""
    dashboard = flask.Blueprint("dashboard", __name__, url_prefix="/dashboard", template_folder="templates")
    for part in (shell, sign_in, notices):
        part.attach(dashboard)
    for pages in _PAGES:
        dashboard.register_blueprint(pages.blueprint)
    app.register_blueprint(dashboard)
    app.add_url_rule("/", "home", _home)
    auth.set_role(_home, auth.OPEN)
    app.register_error_handler(404, shell.wrong_address)
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.globals.update(formats.GLOBALS)
    for endpoint, view in app.view_functions.items():
        if endpoint.startswith("dashboard."):
            auth.set_role(view, auth.OPEN)  # these need a session and no key, which `sign_in.guard` checks


def _home() -> Any:
    return shell.go("overview.show")
