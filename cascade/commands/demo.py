"""The command that serves generated data from a scratch store."""

import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from cascade import console

if TYPE_CHECKING:
    from service.store import Store

_HOST = "127.0.0.1"


class _Theme(NamedTuple):
    """How one of the demos is presented."""

    trained_on: str
    user_id: str  # whose list is shown
    attributes: tuple[str, ...]
    walkthrough: str


_MUSIC = _Theme(
    trained_on="{ratings:,} ratings of {items:,} tracks by {users:,} listeners",
    user_id="listener-1",
    attributes=("title", "genres", "year"),
    walkthrough="docs/music.md",
)
_SHOP = _Theme(
    trained_on="{ratings:,} views, carts and purchases of {items:,} products by {users:,} customers",
    user_id="customer-1",
    attributes=("title", "category", "price"),
    walkthrough="docs/shop.md",
)


@click.command()
@click.option("--shop", "is_shop", is_flag=True, help="Generate a shop with sessions and orders, in place of music.")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: 8000, or any free port.")
def demo(is_shop: bool, port: int | None) -> None:
    """Generate a music catalogue or a shop, train, and serve it from a scratch store."""
    from evaluation.generators import music, shop
    from service import demo as service
    from service.settings import Settings
    from service.store import open_store

    theme = _SHOP if is_shop else _MUSIC
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch store goes either way
    with tempfile.TemporaryDirectory(prefix="cascade-demo-") as home:
        store = open_store(Settings(Path(home)))
        console.note("Training on generated data. The first run also compiles the numeric code.")
        generated = shop.generate() if is_shop else music.generate()
        with console.progress() as progress:
            counts = service.prepare(store, generated, progress)
        click.echo(f"Trained on {theme.trained_on.format(**counts)}.\n")
        _show(store, theme)
        click.echo(f"{theme.walkthrough} walks through this demo. For other commands, set CASCADE_HOME={home}")
        _serve(home, port or _free_port(), theme.user_id)


def _show(store: "Store", theme: _Theme) -> None:
    """Print what one user liked or bought, and their list."""
    from service.data import entities, ratings
    from service.serving.options import Options
    from service.serving.recommender import Recommender

    def print_items(rows: list[dict[str, Any]], rating_field: str, title: str) -> None:
        table = []
        for row in rows:
            attributes = entities.get(store, entities.ITEMS, row["item_id"])["attributes"]
            cells = {name: attributes[name] for name in theme.attributes}
            if row[rating_field] is not None:
                cells[rating_field] = round(row[rating_field], 1)
            table.append({name: ", ".join(cell) if isinstance(cell, list) else cell for name, cell in cells.items()})
        headers = [name.replace("_", " ").capitalize() for name in table[0]]
        console.print_table(headers, [tuple(cells.values()) for cells in table], title)

    history = ratings.page(store, theme.user_id)["items"]
    favourites = sorted(history, key=lambda row: (row["rating"] or 0, "purchase" in row["events"]), reverse=True)
    print_items(favourites[:6], "rating", f"{theme.user_id} likes")

    recommender = Recommender(store)
    recommender.model_cache.sync()
    answer = recommender.for_user(theme.user_id, Options(n=8), recommender.revisions(theme.user_id))
    print_items(json.loads(answer.json)["items"], "predicted_rating", "Cascade recommends")


def _free_port() -> int:
    try:
        probe = socket.create_server((_HOST, 8000))
    except OSError:
        probe = socket.create_server((_HOST, 0))
    with probe:
        return probe.getsockname()[1]


def _serve(home: str, port: int, user_id: str) -> None:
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
                click.echo(f"curl -H 'Authorization: Bearer {key}' '{url}/users/{user_id}/recommendations?n=3'")
            raise SystemExit(server.wait())
        except KeyboardInterrupt:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
