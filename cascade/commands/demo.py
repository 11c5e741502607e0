"""The command that serves generated music from a scratch store."""

import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cascade import console

if TYPE_CHECKING:
    from service.store import Store

_HOST = "127.0.0.1"


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Default: 8000, or any free port.")
def demo(port: int | None) -> None:
    """Generate a music catalogue, train, and serve it from a scratch store."""
    from service import demo as service
    from service.settings import Settings
    from service.store import open_store

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch store goes either way
    with tempfile.TemporaryDirectory(prefix="cascade-demo-") as home:
        store = open_store(Settings(Path(home)))
        console.note("Training on generated music. The first run also compiles the numeric code.")
        with console.progress() as progress:
            counts = service.prepare(store, progress)
        click.echo("Trained on {ratings:,} ratings of {items:,} tracks by {users:,} listeners.\n".format(**counts))
        _show(store, service.LISTENER)
        _serve(home, port or _free_port(), service.LISTENER)


def _show(store: "Store", listener: str) -> None:
    from service.data import entities, ratings
    from service.serving.options import Options
    from service.serving.recommender import Recommender

    def track(row: dict[str, Any]) -> tuple[str, str, int]:
        attributes = entities.get(store, entities.ITEMS, row["item_id"])["attributes"]
        return attributes["title"], ", ".join(attributes["genres"]), attributes["year"]

    history = ratings.page(store, listener)["items"]
    favourites = sorted(history, key=lambda row: -row["rating"])[:6]
    liked_rows = [(*track(row), row["rating"]) for row in favourites]
    console.print_table(("Track", "Genre", "Year", "Rating"), liked_rows, f"{listener} likes")

    recommender = Recommender(store)
    recommender.model_cache.sync()
    answer = recommender.for_user(listener, Options(n=8), recommender.revisions(listener))
    listed_rows = [(*track(row), f"{row['predicted_rating']:.1f}") for row in json.loads(answer.json)["items"]]
    console.print_table(("Track", "Genre", "Year", "Predicted rating"), listed_rows, "Cascade recommends")


def _free_port() -> int:
    try:
        probe = socket.create_server((_HOST, 8000))
    except OSError:
        probe = socket.create_server((_HOST, 0))
    with probe:
        return probe.getsockname()[1]


def _serve(home: str, port: int, listener: str) -> None:
    from cascade.server.supervisor import COMMAND

    key = f"demo_{secrets.token_hex(12)}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CASCADE_")}
    environment |= {"CASCADE_HOME": home, "CASCADE_ADMIN_KEY": key, "CASCADE_LOG_LEVEL": "warning"}
    with subprocess.Popen([*COMMAND, "serve", "--port", str(port), "--workers", "2"], env=environment) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            if server.poll() is None:
                url = f"http://{_HOST}:{port}"
                click.echo(f"The dashboard is at {url}/dashboard. Sign in with the key {key}")
                click.echo(f"Serving until Ctrl-C. The API's documentation is at {url}/docs. Try:\n")
                click.echo(f"curl -H 'Authorization: Bearer {key}' '{url}/users/{listener}/recommendations?n=3'")
            raise SystemExit(server.wait())
        except KeyboardInterrupt:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
