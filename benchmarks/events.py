"""What events cost beside ratings, and a list for a user with a million events. Needs wrk.

python -m benchmarks.events [--beside COMMAND] [--database-url URL_OF_AN_EMPTY_DATABASE]

`--beside` names the `cascade` command of another release, whose ratings are timed in the same run.
"""

import argparse
import json
import shlex
import statistics
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import polars as pl
import psycopg2

from benchmarks import shop
from benchmarks.deployment import CASCADE, MIB, Deployment, median_ms, print_table

SIZE = shop.SIZES["medium"]
HEAVY_EVENTS = 1_000_000
HEAVY_ITEMS = 100_000
CLICKS = 10_000
ROUNDS = 5


def write_events(folder: Path) -> None:
    """Write `events.csv`, which has an event for each row of `ratings.csv`, and `heavy.csv`, with one user's stream."""
    ratings = pl.read_csv(folder / "ratings.csv")
    event = pl.col("rating").replace_strict({1: "skip", 2: "view", 3: "view", 4: "cart", 5: "purchase"})
    ratings.select("user_id", "item_id", "timestamp", event=event).write_csv(folder / "events.csv")

    items = np.random.default_rng(0).integers(HEAVY_ITEMS, size=HEAVY_EVENTS)
    times = 1_650_000_000 + 30 * np.arange(HEAVY_EVENTS)
    stream = pl.DataFrame({"user_id": "stream", "item_id": items, "timestamp": times, "event": "play"})
    stream.with_columns(item_id=pl.format("p{}", "item_id")).write_csv(folder / "heavy.csv")


def new_database(url: str | None, name: str) -> str | None:
    """Create a database on the server of `url`, and return its URL."""
    if url is None:
        return None
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


def store_mib(deployment: Deployment) -> float:
    url = deployment.environment["CASCADE_DATABASE_URL"]
    if not url:
        return (deployment.home / "cascade.db").stat().st_size / MIB
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        return cursor.fetchone()[0] / MIB


def time_posts(deployments: dict[str, Deployment], requests: dict[str, str]) -> dict[str, float]:
    """Return each deployment's median rate of single posts. They take turns, so that noise falls on all alike."""
    rates: dict[str, list[float]] = {name: [] for name in deployments}
    with ExitStack() as servers:
        for deployment in deployments.values():
            servers.enter_context(deployment.serving())
        for number in range(ROUNDS):
            for name, deployment in deployments.items():
                user = f"({number * SIZE.users // ROUNDS} + n % {SIZE.users // ROUNDS})"
                rates[name].append(deployment.load(f"{requests[name]}({user})", seconds=1).per_second)
    return {name: statistics.median(measured) for name, measured in rates.items()}


def time_heavy_user(deployment: Deployment, folder: Path) -> dict[str, float]:
    """Return the time of a list that is not cached, and of a post, for the user of `heavy.csv` and for others."""
    deployment.run("import", "ratings", folder / "heavy.csv")
    deployment.run("train")
    figures = {}
    with deployment.serving():
        for name, user in {"the user with a million events": "stream", "another user": "c1"}.items():

            def post(n: int, user: str = user) -> None:
                deployment.call("POST", "/ratings", {"user_id": user, "item_id": f"p{n}", "event": "view"})

            def ask(n: int, options: str = "", user: str = user) -> None:
                deployment.call("GET", f"/users/{user}/recommendations?seed={n}{options}")  # no seed is cached

            figures[f"An event of {name}, ms"] = median_ms(post)
            figures[f"A list for {name}, ms"] = median_ms(ask)
            figures[f"With `only_seen`, for {name}, ms"] = median_ms(lambda n, ask=ask: ask(n, "&only_seen=true"))
        figures["A page of ratings of the user with a million events, ms"] = median_ms(
            lambda n: deployment.call("GET", "/users/stream/ratings")
        )
    return figures


def time_results(deployment: Deployment) -> dict[str, float]:
    """Return the time of a placement's results, when each of its lists has led to a click."""
    with deployment.serving():
        clicks = []
        for n in range(CLICKS):
            reply = json.loads(deployment.call("GET", f"/users/c{n % 100}/recommendations?placement=home"))
            clicks.append({"user_id": f"c{n % 100}", "item_id": f"p{n}", "event": "click", "list_id": reply["list_id"]})
        deployment.call("POST", "/ratings", clicks)
        taken = median_ms(lambda n: deployment.call("GET", "/admin/placements/home/results"))
    return {f"A placement's results from {CLICKS:,} clicks, ms": taken}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=shlex.split)
    parser.add_argument("--database-url")
    options = parser.parse_args()
    runs: dict[str, tuple[Sequence[str], str, str]] = {
        "Ratings": (CASCADE, "ratings.csv", "rate"),
        "Events": (CASCADE, "events.csv", "view"),
    }
    if options.beside:
        runs["Ratings, other release"] = (options.beside, "ratings.csv", "rate")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shop.write(folder, SIZE)
        write_events(folder)
        deployments = {}
        columns = {}
        for number, (name, (command, file, _)) in enumerate(runs.items()):
            url = new_database(options.database_url, f"cascade_benchmark_{number}")
            deployment = deployments[name] = Deployment(folder / str(number), url, command)
            deployment.run("import", "items", folder / "items.csv")
            columns[name] = {"Import, s": deployment.run("import", "ratings", folder / file).seconds}
            columns[name]["The store, MiB"] = store_mib(deployment)
        rates = time_posts(deployments, {name: request for name, (_, _, request) in runs.items()})
        for name, rate in rates.items():
            columns[name]["Single posts a second"] = rate
        columns["Events"] |= time_heavy_user(deployments["Events"], folder)
        columns["Events"] |= time_results(deployments["Events"])
    print_table(columns)


if __name__ == "__main__":
    main()
