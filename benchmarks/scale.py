"""Time and memory from 2 to 20 million ratings, and memory over a long run. Needs wrk and Linux.

python -m benchmarks.scale [--sizes medium large] [--soak] [--database-url URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks import shop
from benchmarks.deployment import MIB, Deployment, median_ms, memory_mib, print_table

SOAK_REQUESTS = 1_000_000
SOAK_SWAPS = 10
SOAK_LOAD_SECONDS = 10


def measure(deployment: Deployment, folder: Path, size: shop.Size) -> dict[str, float]:
    """Import the folder's files, train and serve. Return the time and the memory that each step takes."""
    figures: dict[str, float] = {"Ratings": size.ratings, "Users": size.users, "Items": size.items}
    deployment.run("import", "items", folder / "items.csv")
    commands = {"Import": ("import", "ratings", folder / "ratings.csv"), "Training": ("train",)}
    for name, command in commands.items():
        cost = deployment.run(*command, watch_memory=True)
        figures[f"{name}, s"] = cost.seconds
        figures[f"{name}, peak MiB"] = cost.peak_mib

    for workers in (2, 4):

        def ask_for_new_user(n: int, workers: int = workers) -> None:
            deployment.call("GET", f"/users/c{n + 1}{workers}/recommendations")

        with deployment.serving(workers) as server:
            figures["A list that is not cached, ms"] = median_ms(ask_for_new_user)
            deployment.load(f"list(n * 7 % {size.users})")
            figures[f"Server with {workers} workers, MiB"] = memory_mib(server)
    figures["Artifact, MiB"] = files_mib(deployment.home, "cache/*")
    figures["SQLite file, MiB"] = files_mib(deployment.home, "*.db")
    return figures


def files_mib(folder: Path, pattern: str) -> float:
    return sum(file.stat().st_size for file in folder.glob(pattern)) / MIB


def soak(deployment: Deployment, size: shop.Size) -> dict[str, float]:
    """Return the server's memory after each tenth of a million requests. Each tenth begins with a swap of models."""
    deployment.run("train", "--seed", 1)
    # In Lua: one request in fifty is a rating, one in five a list for any user, and the rest lists for 100 users.
    mixture = f"n % 50 == 0 and rate(n / 50 % 100) or list(n % 5 == 1 and math.random({size.users}) or n % 100)"
    figures = {}
    n_requests = 0.0
    with deployment.serving() as server:
        for swap in range(1, SOAK_SWAPS + 1):
            version = 1 if swap % 2 else 2
            deployment.call("POST", f"/admin/models/{version}/activate")
            while n_requests < swap * SOAK_REQUESTS / SOAK_SWAPS:
                load = deployment.load(mixture, seconds=SOAK_LOAD_SECONDS)
                n_requests += load.per_second * SOAK_LOAD_SECONDS
            time.sleep(1)
            name = f"Server after {swap} of {SOAK_SWAPS} swaps and tenths of a million requests, MiB"
            figures[name] = memory_mib(server)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=shop.SIZES, default=["medium", "large"])
    parser.add_argument(
        "--soak", action="store_true", help="also a million requests and ten model swaps, on the first size"
    )
    parser.add_argument("--database-url", help="takes one size")
    options = parser.parse_args()
    columns = {}
    for name in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            size = shop.SIZES[name]
            shop.write(folder, size)
            deployment = Deployment(folder / "home", options.database_url)
            columns[name] = measure(deployment, folder, size)
            if options.soak and name == options.sizes[0]:
                columns[name] |= soak(deployment, size)
    print_table(columns)


if __name__ == "__main__":
    main()
