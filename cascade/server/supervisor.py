"""The API under gunicorn, with a job worker beside it."""

import contextlib
import dataclasses
import gc
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from typing import TYPE_CHECKING, Any

import click
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger

from cascade.server import request_line
from cascade.server.web_worker import THREADS, QueueingWebWorker, WebWorker
from service.monitoring import logs

if TYPE_CHECKING:
    from service.store import Store

COMMAND = (sys.executable, "-P", "-m", "cascade")  # -P: a `models` or `api` in the current folder must not be imported
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_RESTART_PAUSE_SECONDS = 10  # between starts of the job worker
_STOP_PATIENCE_SECONDS = 10
_MOST_DEFAULT_WORKERS = 8


class _Application(BaseApplication):
    """A WSGI application with gunicorn's settings for it."""

    def __init__(self, app: Any, settings: dict[str, Any]) -> None:
        self._app = app
        self._settings = settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._app


class _Logger(Logger):
    """Passes gunicorn's messages on to the handler and the level that `logs.start` has set."""

    def setup(self, cfg: Any) -> None:
        self.loglevel = self.error_log.level
        self.error_log.propagate = True


class _Supervisor(Arbiter):
    """gunicorn's master process, which here also keeps a job worker running.

    The job worker gets the variables in `job_environment`. If that is None, there is no job worker.
    """

    def __init__(self, application: _Application, job_environment: dict[str, str] | None) -> None:
        self._job_environment = job_environment
        self._job_worker: subprocess.Popen[bytes] | None = None
        self._job_worker_started = -math.inf
        super().__init__(application)

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._job_environment is None:
            return
        running = self._job_worker is not None and self._job_worker.poll() is None
        just_started = time.monotonic() - self._job_worker_started < _RESTART_PAUSE_SECONDS
        if running or just_started:
            return
        command = [*COMMAND, "worker", "--parent", str(os.getpid())]
        self._job_worker = subprocess.Popen(command, env=self._job_environment)
        self._job_worker_started = time.monotonic()

    def stop(self, graceful: bool = True) -> None:
        if self._job_worker:
            self._job_worker.terminate()
        super().stop(graceful)
        if self._job_worker:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._job_worker.wait(_STOP_PATIENCE_SECONDS)


def run(host: str, port: int, workers: int | None, with_worker: bool) -> None:
    """Serve the API with `workers` web processes, and with a job worker if asked, until a signal ends it."""
    _require_free_port(host, port)
    environment = dict(os.environ)  # for child processes, which must not inherit the variables set below
    master_pid = os.getpid()
    metrics_folder = tempfile.mkdtemp(prefix="cascade-metrics-")
    # These variables are read when their libraries load, so the application is imported only afterwards.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder
    for variable in _THREAD_POOLS:
        os.environ[variable] = "1"  # thread pools in several workers would spin against each other
    try:
        workers = workers or _default_workers()
        store = _open_store(workers, with_worker)
        _retrain_old_model(store, environment)
        application = _load_application(store, _address(host, port), workers)
        _Supervisor(application, environment if with_worker else None).run()
    finally:
        if os.getpid() == master_pid:  # forked workers leave through here too
            shutil.rmtree(metrics_folder, ignore_errors=True)  # a cleaner may have been there first


def _default_workers() -> int:
    """Return one worker for each core that CPU affinity and a container's quota leave to this process."""
    import joblib  # it loads NumPy, which must wait until the thread pools are limited

    return min(joblib.cpu_count(), _MOST_DEFAULT_WORKERS)


def _open_store(workers: int, with_worker: bool) -> "Store":
    """Return the store that each web worker inherits, limited to a worker's share of the server's connections."""
    from service import connection_budget
    from service.settings import Settings
    from service.store import open_store

    settings = Settings.from_environment()
    share = connection_budget.of_web_worker(settings, workers, with_worker)
    return open_store(dataclasses.replace(settings, database_connections=share))


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _require_free_port(host: str, port: int) -> None:
    """Fail if the port cannot be had. gunicorn would retry for seconds, and only log the cause."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise click.ClickException(f"cannot listen on {_address(host, port)}: {error.strerror}") from None


def _retrain_old_model(store: "Store", environment: dict[str, str]) -> None:
    """Retrain a model that an earlier release left, or users would get the fallback list until a job has done so.

    A child process trains, as this one must start no threads before it forks. If that fails, it has said why.
    """
    from service.training import format_upgrade

    if format_upgrade.is_due(store):
        subprocess.run([*COMMAND, "migrate"], env=environment, stdout=sys.stderr, check=False)


def _load_application(store: "Store", address: str, workers: int) -> _Application:
    """Load the active model, and return the application that gunicorn forks its workers from."""
    from api.app import create_app
    from service.access import keys

    logs.start(store.settings.log_level)
    if key := keys.create_first(store):
        click.echo(f"Admin key, shown only this once: {key}")
    app = create_app(store)
    model_cache = app.extensions["cascade"].recommender.model_cache
    recorder = app.extensions["cascade"].recorder
    # Loaded before the fork, so that workers share the libraries and the compiled kernels, and start ready.
    model_cache.sync()
    store.prepare_to_fork()
    gc.freeze()  # a collection in a worker would write to the shared pages, and so copy them

    def start_background_threads(worker: WebWorker) -> None:
        model_cache.watch()
        recorder.watch()

    def flush_recorder(arbiter: Arbiter, worker: WebWorker) -> None:
        recorder.flush()

    request_line.lift_gunicorns_cap()
    settings = {
        "bind": address,
        "workers": workers,
        "worker_class": WebWorker if store.is_postgres else QueueingWebWorker,
        "threads": THREADS,
        "keepalive": 75,  # longer than load balancers usually keep an idle connection
        "limit_request_line": request_line.MAX_BYTES,
        "forwarded_allow_ips": "",  # no peer's forwarding headers are taken on trust
        "control_socket_disable": True,
        "logger_class": _Logger,
        "pre_fork": WebWorker.pre_fork,
        "child_exit": WebWorker.child_exit,
        "post_worker_init": start_background_threads,
        "worker_exit": flush_recorder,
    }
    return _Application(app, settings)
