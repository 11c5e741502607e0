"""Fill a store with generated music, train on it, and start two experiments."""

from typing import Any

from evaluation.generators import music
from models import registry
from service.data import entities, ratings, scale
from service.experiments import foreground, requests
from service.jobs.progress import Progress
from service.store import Store
from service.training import trainer
from storage.values import timestamps

LISTENER = "listener-1"


def prepare(store: Store, progress: Progress) -> dict[str, int]:
    """Returns how many ratings, users and items there are."""
    generated = music.generate()
    entities.upsert(store, entities.ITEMS, generated.items)
    rows = [row | {"timestamp": timestamps.parse_timestamp(row["timestamp"])} for row in generated.ratings]
    ratings.add(store, rows, scale.get(store))
    version = trainer.train(store, trainer.plan(store), progress)
    # The first takes a moment. The second is left to the server's job worker, so that the demo opens no later for it.
    foreground.run(store, _experiment("Baselines", "baseline", "item-average", "trending", "popular"))
    requests.start(store, _experiment("The cascade and others", registry.DEFAULT, "ease", "item-knn", "popular"))
    return version["data"]


def _experiment(name: str, *methods: str) -> dict[str, Any]:
    entries = [{"method": method} for method in methods]
    return requests.plan(name, methods=entries, split="holdout", folds=2, max_users=200)
