"""The Flask application."""

from importlib import metadata, resources
from typing import Any

import flask
import flask_smorest
import orjson
from flask.json.provider import JSONProvider

from api import dashboard
from api.http import auth, errors, metrics, routing
from api.http.context import Context
from api.http.parsing import MAX_BODY
from api.resources import (
    admin,
    discovery,
    entities,
    experiments,
    health,
    monitoring,
    placement_options,
    placements,
    privacy,
    ratings,
    recommendations,
)
from service.access.keys import Keyring
from service.monitoring.recorder import Recorder
from service.placements.resolver import Resolver
from service.serving.recommender import Recommender
from service.store import Store
from storage.values.ids import MAX_ID_LENGTH

_BLUEPRINTS = (
    recommendations.blueprint,
    discovery.blueprint,
    ratings.blueprint,
    entities.items,
    entities.users,
    privacy.blueprint,
    admin.blueprint,
    placements.blueprint,
    experiments.blueprint,
    monitoring.blueprint,
    health.blueprint,
)


class _Json(JSONProvider):
    """Flask's JSON, by orjson."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_NON_STR_KEYS).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return orjson.loads(s)


class _Api(flask_smorest.Api):
    ERROR_SCHEMA = errors.Error


def create_app(store: Store) -> flask.Flask:
    """Return the application, with the API and the dashboard, for a store.

    It starts no thread. The caller keeps its model cache in step with the active version, and flushes its recorder.
    """
    app = _flask_app()
    _register_api(app)
    dashboard.register(app)
    errors.register(app)
    app.before_request(metrics.start_clock)
    app.before_request(auth.guard)
    app.after_request(metrics.stop_clock)
    recorder = Recorder(store)
    resolver = Resolver(store, placement_options.load, recorder.list_counter)
    app.extensions["cascade"] = Context(store, Keyring(store), Recommender(store), recorder, resolver)
    return app


def specification() -> dict[str, Any]:
    """Return the OpenAPI document, as plain JSON values."""
    app = _flask_app()
    document = _register_api(app).spec.to_dict()
    return app.json.loads(app.json.dumps(document))


def _flask_app() -> flask.Flask:
    """Return a configured application that has no routes yet, except that of Swagger UI's files."""
    swagger_ui = str(resources.files("flask_swagger_ui") / "dist")
    app = flask.Flask(__name__, static_folder=swagger_ui, static_url_path="/docs/assets")
    app.json = _Json(app)
    app.wsgi_app = routing.keep_path_encoded(app.wsgi_app)  # type: ignore[method-assign]
    app.url_map.converters["id"] = routing.IdConverter
    app.url_map.converters["number"] = routing.NumberConverter
    app.url_map.merge_slashes = False
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_BODY,
        API_TITLE="Cascade",
        API_VERSION=metadata.version("cascade-recommender"),
        API_SPEC_OPTIONS={"security": [{"key": []}]},
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
        OPENAPI_SWAGGER_UI_PATH="/docs",
        OPENAPI_SWAGGER_UI_URL="docs/assets/",
        OPENAPI_SWAGGER_UI_CONFIG={"validatorUrl": "none"},
    )
    return app


def _register_api(app: flask.Flask) -> flask_smorest.Api:
    """Add the API's routes and its documentation pages. Return the object that holds the OpenAPI document."""
    api = _Api(app)
    for view in app.view_functions.values():  # so far, only the documentation
        auth.set_role(view, auth.OPEN)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    id_schema = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}
    api.register_converter(routing.IdConverter, lambda converter: dict(id_schema))
    for blueprint in _BLUEPRINTS:
        api.register_blueprint(blueprint)
    return api
