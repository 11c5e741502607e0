"""What the views of one process share."""

from dataclasses import dataclass

import flask

from service.access.keys import Keyring
from service.monitoring.recorder import Recorder
from service.serving.recommender import Recommender
from service.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    keyring: Keyring
    recommender: Recommender
    recorder: Recorder


def context() -> Context:
    return flask.current_app.extensions["cascade"]


def store() -> Store:
    return context().store
