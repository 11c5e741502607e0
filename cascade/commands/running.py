"""The commands that run the service: serve, worker and migrate."""

import os
import signal

import click

from cascade import console, stores
from cascade.options import json_option


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, help="The port to listen on.")
@click.option("--workers", type=click.IntRange(1, 256), help="Web processes. Default: one per usable core, at most 8.")
@click.option("--no-worker", is_flag=True, help="Run no job worker; `cascade worker` runs one elsewhere.")
def serve(host: str, port: int, workers: int | None, no_worker: bool) -> None:
    """Serve the API, with a job worker."""
    from cascade.server import supervisor

    supervisor.run(host, port, workers, with_worker=not no_worker)


@click.command()
@click.option("--parent", type=int, hidden=True, help="Stop when this process is gone.")
def worker(parent: int | None) -> None:
    """Run queued jobs, and retrain when it is due."""
    signals = []
    for number in (signal.SIGTERM, signal.SIGINT):  # before the slow imports, so that an early signal is not fatal
        signal.signal(number, lambda number, frame: signals.append(number))
    from service.jobs.worker import Worker
    from service.monitoring import logs

    def should_stop() -> bool:
        orphaned = parent is not None and parent != os.getppid()
        return bool(signals) or orphaned

    store = stores.open_store(retrain=False)  # the worker's own policy does that, as a job
    logs.start(store.settings.log_level)
    Worker(store).run(should_stop)


@click.command()
@json_option
def migrate(as_json: bool) -> None:
    """Set up the store, or upgrade it to this release.

    If the format of models has changed, this also trains the active version again.
    """
    from service import store as service
    from service.settings import Settings

    store = service.Store(Settings.from_environment())
    done = service.migrate(store)
    done["retrained_version"] = stores.retrain_old_model(store)
    if as_json:
        console.print_json(done)
        return
    verb = "is" if done["found"] == done["schema"] else "is now"
    click.echo(f"The schema {verb} at revision {done['schema']}.")
    if done["retrained_version"]:
        click.echo(f"Version {done['retrained_version']} is active.")
