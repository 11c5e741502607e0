"""What the views of one process share."""

from dataclasses import dataclass

import flask

from service.access.keys import Keyring
from service.monitoring.recorder import Recorder
from service.placements.resolver import Resolver
from service.serving.recommender import Recommender
from service.store import Store


@dataclass(frozen=True)
class Context:
    """The long-lived objects of one application. `create_app` makes them."""

    store: Store
    keyring: Keyring
    recommender: Recommender
    recorder: Recorder
    resolver: Resolver


def context() -> Context:
    """Return the context of the application that is handling the request."""
    return flask.current_app.extensions["cascade"]


def store() -> Store:
    """Return the store of the application that is handling the request."""
    return context().store
