"""serve, worker and migrate."""

import os
import signal

import click

from cascade import console

host_option = click.option("--host", default="127.0.0.1", help="The address to listen on.")


@click.command()
@host_option
@click.option("--port", type=click.IntRange(1, 65535), default=8000)
@click.option("--workers", type=click.IntRange(1, 256), help="Web processes. Default: one for each core, at most 8.")
@click.option("--no-worker", is_flag=True, help="Run no job worker; `cascade worker` runs one elsewhere.")
def serve(host: str, port: int, workers: int | None, no_worker: bool) -> None:
    """Serve the API, with a job worker."""
    from cascade.server import supervisor

    supervisor.run(host, port, workers or min(os.cpu_count() or 1, 8), with_worker=not no_worker)


@click.command()
@click.option("--parent", type=int, hidden=True, help="Stop when this process is gone.")
def worker(parent: int | None) -> None:
    """Run queued jobs, and retrain when it is due."""
    signals = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: signals.append(number))
    from service.jobs.worker import Worker
    from service.monitoring import logs

    store = console.store()
    logs.start(store.settings.log_level)
    Worker(store).run(lambda: bool(signals) or parent not in (None, os.getppid()))


@click.command()
@console.json_option
def migrate(as_json: bool) -> None:
    """Set up or upgrade the database schema."""
    from service import store

    done = store.migrate()
    if as_json:
        console.print_json(done)
    else:
        click.echo(f"The schema {'is' if done['found'] == done['schema'] else 'is now'} at revision {done['schema']}.")
