"""Fill a store with generated data, train on it, add a week of traffic, and start two experiments."""

from typing import Any

from evaluation.generators.generated import Generated
from models import registry
from service import demo_traffic
from service.data import entities, ratings, scale
from service.experiments import foreground, requests
from service.jobs.progress import Progress
from service.store import Store
from service.training import trainer
from storage.values import timestamps

_VISITORS = 50


def prepare(store: Store, generated: Generated, progress: Progress) -> dict[str, int]:
    """Set up the demo in this store, and return how many ratings, users and items it has."""
    entities.upsert(store, entities.ITEMS, generated.items)
    rows = [row | {"timestamp": timestamps.parse_timestamp(row["timestamp"])} for row in generated.ratings]
    ratings.add(store, rows, scale.get(store))
    version = trainer.train(store, trainer.plan(store), progress)
    user_ids = list(dict.fromkeys(row["user_id"] for row in generated.ratings))
    demo_traffic.add(store, user_ids[-_VISITORS:])  # the docs' examples use the first users

    quick = _plan_experiment("Baselines", ["baseline", "item-average", "trending", "popular"])
    foreground.run(store, quick)
    # This one is left to the server's job worker, so that the demo opens no later for it.
    slow = _plan_experiment("The cascade and others", [registry.DEFAULT, "ease", "item-knn", "popular"])
    requests.start(store, slow)
    return version["data"]


def _plan_experiment(name: str, methods: list[str]) -> dict[str, Any]:
    entries = [{"method": method} for method in methods]
    return requests.plan(name, methods=entries, split="holdout", folds=2, max_users=200)
