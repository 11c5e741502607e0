"""Cascade beside a bare service, on the same generated data in one run. Needs wrk.

python -m benchmarks.throughput PEER_ENVIRONMENT [--database-url URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import subprocess
import tempfile
import venv
from pathlib import Path

from benchmarks import shop
from benchmarks.deployment import Deployment, print_table

SIZE = shop.SIZES["medium"]
PEER_PACKAGES = ("implicit", "pandas", "flask", "gunicorn", "sqlalchemy", "psycopg2-binary")
# Each load is a Lua expression for `Deployment.load`.
LOADS = {
    "Lists, 100 users over and over": "list(n % 100)",
    "Lists, each user once": f"list(100 + n % {SIZE.users - 100})",
    "Lists, with one request in twenty a rating": "n % 20 > 0 and list(n % 100) or rate(n / 20 % 100)",
    "Single ratings": "rate(n)",
}


def measure(deployment: Deployment, ratings: Path) -> dict[str, float]:
    """Import the ratings, train, and serve each of `LOADS`. Return the times, rates and latencies."""
    figures = {}
    figures["Import, s"] = deployment.run("import", "ratings", ratings).seconds
    figures["Training, s"] = deployment.run("train").seconds
    with deployment.serving():
        deployment.load("list(n % 100)", seconds=2)  # to warm up
        for name, request in LOADS.items():
            load = deployment.load(request)
            figures[f"{name}, a second"] = load.per_second
            figures[f"{name}, 99th percentile, ms"] = load.p99_ms
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="a folder for the bare service's packages; made if missing")
    parser.add_argument("--database-url")
    options = parser.parse_args()
    python = options.environment.absolute() / "bin/python"
    if not python.exists():
        venv.create(options.environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shop.write(folder, SIZE)
        cascade = Deployment(folder / "cascade", options.database_url)
        bare_command = [python, Path(__file__).with_name("bare_service.py")]
        bare = Deployment(folder / "bare", options.database_url, bare_command)
        cascade.run("import", "items", folder / "items.csv")
        ours = measure(cascade, folder / "ratings.csv")
        theirs = measure(bare, folder / "ratings.csv")
    ratios = {name: ours[name] / theirs[name] for name in ours}
    print_table({"Cascade": ours, "Bare": theirs, "Ratio": ratios})


if __name__ == "__main__":
    main()
