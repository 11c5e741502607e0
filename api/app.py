"""The Flask application."""

from importlib import metadata, resources
from typing import Any

import flask
import flask_smorest
import orjson
from flask.json.provider import JSONProvider

from api import dashboard
from api.http import auth, errors, metrics, routing
from api.http.blueprint import MAX_BODY
from api.http.context import Context
from api.resources import admin, discovery, entities, experiments, health, monitoring, privacy, ratings, recommendations
from service.access.keys import Keyring
from service.monitoring.recorder import Recorder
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
    experiments.blueprint,
    monitoring.blueprint,
    health.blueprint,
)


class _Json(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_NON_STR_KEYS).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return orjson.loads(s)


class _App(flask.Flask):
    def ensure_sync(self, func: Any) -> Any:
        return func  # no view is async, and Flask would check that several times in each request


class _Api(flask_smorest.Api):
    ERROR_SCHEMA = errors.Error


def create_app(store: Store) -> flask.Flask:
    """The caller keeps the recommender's shelf in step with the active version, and flushes the recorder."""
    app, _ = _build()
    app.extensions["cascade"] = Context(store, Keyring(store), Recommender(store), Recorder(store))
    return app


def specification() -> dict[str, Any]:
    return orjson.loads(_Json(flask.Flask(__name__)).dumps(_build()[1].spec.to_dict()))


def _build() -> tuple[flask.Flask, flask_smorest.Api]:
    swagger_ui = str(resources.files("flask_swagger_ui") / "dist")
    app = _App(__name__, static_folder=swagger_ui, static_url_path="/docs/assets")
    app.json = _Json(app)
    app.wsgi_app = routing.keep_path_encoded(app.wsgi_app)  # type: ignore[method-assign]
    app.url_map.converters |= {"id": routing.IdConverter, "number": routing.NumberConverter}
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
    api = _Api(app)
    for view in app.view_functions.values():  # so far, only the documentation
        view.__dict__["role"] = auth.OPEN
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    api.register_converter(
        routing.IdConverter, lambda _: {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}
    )
    for blueprint in _BLUEPRINTS:
        api.register_blueprint(blueprint)
    dashboard.register(app)
    errors.register(app)
    app.before_request(metrics.start_clock)
    app.before_request(auth.guard)
    app.after_request(metrics.stop_clock)
    return app, api
