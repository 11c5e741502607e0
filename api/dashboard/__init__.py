"""The dashboard: pages made on the server, with charts drawn by Plotly in the browser."""

import flask

from api.dashboard import experiments, formats, live, overview, shell, users
from api.http import auth


def register(app: flask.Flask) -> None:
    """Add the dashboard's pages to the application, under /dashboard."""
    dashboard = flask.Blueprint("dashboard", __name__, url_prefix="/dashboard", template_folder="templates")
    shell.attach(dashboard)
    for pages in (overview, experiments, live, users):
        dashboard.register_blueprint(pages.blueprint)
    app.register_blueprint(dashboard)
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.globals.update(formats.GLOBALS)
    for endpoint, view in app.view_functions.items():
        if endpoint.startswith("dashboard."):
            auth.set_role(view, auth.OPEN)  # these need a session and no key, which `shell.guard` checks
