"""Time every command, endpoint and dashboard page on generated data, one call at a time.

python -m benchmarks.interfaces [--sizes small wide] [--database-url URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from benchmarks import shop
from benchmarks.deployment import Deployment, median_ms, print_table

Timings = Iterator[tuple[str, float]]  # what was timed, and its milliseconds
Body = Callable[[int], Any]  # makes a request's body from the number of the repeat

# Two boosts, a pin, a limit and attributes, as a shop's home page might have.
RULES = {
    "boosts": [{"filter": "price > 40", "factor": 2}, {"filter": "tags = 'd3'", "factor": 3}],
    "pins": [{"position": 2, "item_id": "p77"}],
    "limit_per": {"tags": 2},
    "attributes": ["name", "price"],
}
# In these URLs, {n} stands for the number of the repeat.
OPTIONS = {
    "filter": "filter=" + quote("tags IN ('d1', 'd2', 'd3') AND price < 50"),
    "a new filter each time": "filter=" + quote("tags != 'd1' AND price < 50.") + "{n}",
    "exclude": "exclude=p1&exclude=p2&exclude=p3",
    "include_seen": "include_seen=true",
    "boost": "boost=" + quote("price > 40"),
    "diversity": "diversity=0.5",
    "explore": "explore=0.2",
    "explain": "explain=true",
    "attributes": "attributes=name,price",
    "limit_per": "limit_per=tags:2",
    "a placement of two boosts, a pin, limit_per and attributes": "placement=home",
    "a query of two words": "query=w12+w3",
    "a query of one letter that every item matches": "query=w",
    "n=100": "n=100",
}
READS = """
    /users/heavy/ratings /items /users /items/p{n} /users/c{n} /trending /items/p{n}/similar /users/c{n}/similar
    /items/p{n}/similar?user_id=c0 /items/p{n}/together /users/c{n}/export /admin/similarity-clusters
    /admin/methods /admin/models /admin/placements /admin/placements/home/results
    /admin/jobs /admin/jobs/1 /admin/scale /admin/experiments /admin/experiments/1 /admin/experiments/1/export
    /admin/experiments/1/users?variant=1&batch=1 /admin/monitoring /admin/ab-tests /health/live /health/ready /metrics
    /openapi.json /dashboard /dashboard/experiments /dashboard/experiments/new /dashboard/experiments/1
    /dashboard/experiments/1/variants/1 /dashboard/experiments/1/variants/1/batches/1 /dashboard/live /dashboard/users
    /dashboard/users/show?id=c{n} /dashboard/users/show?id=heavy /dashboard/users?q=c1 /dashboard/items
    /dashboard/items/show?id=p{n} /dashboard/try?user_id=c{n} /dashboard/placements
"""


def commands(deployment: Deployment, folder: Path) -> Timings:
    """Time each command once. They also fill the store, and train versions 1 and 2."""
    for words in (
        "--help",
        "import items items.csv",
        "import ratings ratings.csv",
        "train --method trending",
        "train --method cascade",
        "evaluate --method baseline --method popular --split holdout",
        "recommend c1",
        "recommend --all --output lists.parquet",
        "export ratings export.csv",
        "export-user heavy",
        "backup store.backup",
        "restore store.backup --replace",
        "models",
        "methods",
        "keys list",
    ):
        arguments = [folder / word if "." in word else word for word in words.split()]  # a word with a dot is a file
        yield f"`cascade {words}`", 1000 * deployment.run(*arguments).seconds


def lists(deployment: Deployment, size: shop.Size) -> Timings:
    """Time every kind of list. Each GET has its own seed, so that it is not answered from the cache."""

    def get(user: str, query: str = "") -> float:
        url = f"/users/{user}/recommendations?seed={{seed}}&{query}".rstrip("&")
        return median_ms(lambda n: deployment.call("GET", url.format(n=n, seed=time.time_ns() % 2**31)))

    def post(url: str, body: Body) -> float:
        return median_ms(lambda n: deployment.call("POST", url, body(n)))

    deployment.call("PUT", "/admin/placements/home", RULES)
    yield "A cached list", median_ms(lambda n: deployment.call("GET", "/users/c0/recommendations"))
    yield "A plain list", get("c{n}")
    for name, query in OPTIONS.items():
        yield f"A list with {name}", get("c{n}", query)
    yield "A list for an unknown user", get("nobody{n}")
    yield "A list for the heaviest user", get(shop.HEAVY_USER)
    history = [{"item_id": f"p{50 * item}", "rating": 5} for item in range(20)]
    yield "A list for a visitor with 20 ratings", post("/recommendations", lambda n: {"history": history})
    yield "A list for a basket", post("/recommendations", lambda n: {"user_id": f"c{n}", "basket": ["p1", "p51", "p2"]})
    yield "A list for two interests", post("/recommendations", lambda n: {"interests": {"tags": ["d1", "d2"]}})
    some = [f"p{item}" for item in range(min(size.items, 5000))]
    yield "Ranking up to 5,000 candidates", post("/recommendations", lambda n: {"user_id": f"c{n}", "candidates": some})
    for strategy in ("average", "nash"):
        yield f"A list for a group of 5, {strategy}", post("/groups/recommendations", partial(group_of_five, strategy))
    pairs = [{"user_id": f"c{n % 100}", "item_id": f"p{n}"} for n in range(1000)]
    yield "1,000 predictions for 100 users", post("/predictions", lambda n: {"pairs": pairs})


def group_of_five(strategy: str, n: int) -> dict[str, Any]:
    return {"user_ids": [f"c{n + member}" for member in range(5)], "strategy": strategy}


def time_call(deployment: Deployment, method: str, url: str, body: Body = lambda n: None) -> float:
    return median_ms(lambda n: deployment.call(method, url.format(n=n), body(n)))


def reads(deployment: Deployment) -> Timings:
    """Time every other GET, with the dashboard's pages."""
    report_similarities(deployment)
    sign_in(deployment)
    for url in READS.split():
        yield f"`GET {url}`", time_call(deployment, "GET", url)


def report_similarities(deployment: Deployment) -> None:
    """Give the user c0 a personal metric: items are alike if they are of one department."""
    reports = []
    for item in range(20):
        alike = item % 2 == 0
        other = item + shop.DEPARTMENTS if alike else item + shop.DEPARTMENTS - 1
        reports.append({"item_id": f"p{item}", "other_item_id": f"p{other}", "similarity": int(alike)})
    deployment.call("POST", "/users/c0/similarities", reports)


def sign_in(deployment: Deployment) -> None:
    """Sign in to the dashboard, and send its cookie with every later request."""
    page, content = deployment.send("GET", "/dashboard/sign-in")
    csrf_token = re.findall(r'"csrf_token" value="(.+?)"', content.decode())[0]
    form = urlencode({"key": deployment.key, "csrf_token": csrf_token})
    headers = {"Cookie": page.getheader("Set-Cookie"), "Content-Type": "application/x-www-form-urlencoded"}
    page, _ = deployment.send("POST", "/dashboard/sign-in", form.encode(), **headers)
    deployment.headers["Cookie"] = page.getheader("Set-Cookie")


def writes(deployment: Deployment) -> Timings:
    """Time every kind of write. These go last, because they change the data."""
    timed = partial(time_call, deployment)

    def with_list(method: str, url: str, body: Body, query: str = "") -> float:
        def step(n: int) -> None:
            deployment.call(method, url.format(n=n), body(n))
            deployment.call("GET", f"/users/c{n}/recommendations?query={query}")

        return median_ms(step)

    def one_like(item_id: str) -> Body:
        return lambda n: {"user_id": f"c{n}", "item_id": item_id}

    def many_likes(n: int) -> list[dict[str, Any]]:
        return [{"user_id": f"b{n}-{row // 50}", "item_id": f"p{row % 1000}"} for row in range(10_000)]

    def many_items(n: int) -> list[dict[str, Any]]:
        return [{"item_id": f"p{item}", "attributes": {"price": n}} for item in range(1000)]

    yield "A rating, then that user's list", with_list("POST", "/ratings", one_like("p7"))
    yield "A new item, then a list", with_list("PUT", "/items/new{n}", lambda n: {"attributes": {"tags": ["d1"]}})
    yield (
        "A new item, then a query",
        with_list("PUT", "/items/found{n}", lambda n: {"attributes": {"name": "w1"}}, "w1"),
    )
    yield "One rating", timed("POST", "/ratings", one_like("p8"))
    yield "10,000 ratings", timed("POST", "/ratings", many_likes)
    yield "1,000 items", timed("POST", "/items", many_items)
    yield "Editing 1,000 items", timed("PATCH", "/items", many_items)
    yield "An edit of an item", timed("PATCH", "/items/p{n}", lambda n: {"hidden": True})
    yield "A user's attributes", timed("PUT", "/users/c{n}", lambda n: {"attributes": {"age": n}})
    yield "Deleting a user", timed("DELETE", "/users/c{n}")
    yield "Deleting an item", timed("DELETE", "/items/p{n}")
    yield "Asking for a retrain", timed("POST", "/admin/retrain")


def ms_since(started: float) -> float:
    return 1000 * (time.perf_counter() - started)


def swap(deployment: Deployment, version: int) -> dict[str, float]:
    """Activate a version, and ask for lists until it answers."""
    started = time.perf_counter()
    deployment.call("POST", f"/admin/models/{version}/activate")
    waits = []
    while True:
        asked = time.perf_counter()
        answer = json.loads(deployment.call("GET", f"/users/c{len(waits)}/recommendations"))
        waits.append(ms_since(asked))
        if answer["model_version"] == version:
            break
    return {
        "From activating a version to its first list": ms_since(started),
        "The slowest list meanwhile": max(waits),
        "That first list": waits[-1],
    }


def measure(size: shop.Size, database_url: str | None) -> dict[str, float]:
    """Return every figure for one size of data, in milliseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shop.write(folder, size)
        deployment = Deployment(folder / "home", database_url)
        figures = dict(commands(deployment, folder))
        started = time.perf_counter()
        with deployment.serving():
            figures["`cascade serve`, until ready"] = ms_since(started)
            started = time.perf_counter()
            deployment.call("GET", "/users/c1/recommendations")
            figures["The first list after a start"] = ms_since(started)
            figures.update(lists(deployment, size))
            figures.update(reads(deployment))
            swap(deployment, 1)  # away from the default method, so that the swap back to it can be timed
            figures.update(swap(deployment, 2))
            figures.update(writes(deployment))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=shop.SIZES, default=["small", "wide"])
    parser.add_argument("--database-url", help="takes one size")
    options = parser.parse_args()
    print_table({f"{name}, ms": measure(shop.SIZES[name], options.database_url) for name in options.sizes})


if __name__ == "__main__":
    main()
