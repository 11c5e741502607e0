"""The API under gunicorn, with a job worker beside it."""

import contextlib
import gc
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from typing import Any

import click
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger

from cascade import stores
from cascade.server.web_worker import THREADS, WebWorker
from service.monitoring import logs

COMMAND = (sys.executable, "-P", "-m", "cascade")  # -P: a `models` or `api` in the current folder must not be imported
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class _Application(BaseApplication):
    def __init__(self, app: Any, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._app


class _Logger(Logger):
    """Leaves logging as `logs.start` set it up. Given that as a config, gunicorn would format unused access lines."""

    def setup(self, cfg: Any) -> None:
        self.loglevel, self.error_log.propagate = self.error_log.level, True

    def access(self, *request: Any) -> None:
        pass


class _Supervisor(Arbiter):
    """Keeps a job worker running, as gunicorn does the web workers."""

    job_environment: dict[str, str] | None = None
    _job_worker: subprocess.Popen[bytes] | None = None
    _started = -10.0

    def manage_workers(self) -> None:
        super().manage_workers()
        gone = self._job_worker is None or self._job_worker.poll() is not None
        if self.job_environment is not None and gone and time.monotonic() - self._started > 10:
            command = [*COMMAND, "worker", "--parent", str(os.getpid())]
            self._job_worker, self._started = subprocess.Popen(command, env=self.job_environment), time.monotonic()

    def stop(self, graceful: bool = True) -> None:
        if self._job_worker:
            self._job_worker.terminate()
        super().stop(graceful)
        if self._job_worker:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._job_worker.wait(10)


def run(host: str, port: int, workers: int, with_worker: bool) -> None:
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:  # gunicorn would retry for seconds, and only log the cause
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise click.ClickException(f"cannot listen on {address}: {error.strerror}") from None
    environment, master = dict(os.environ), os.getpid()
    # Both are read when their libraries load. Thread pools in several workers would spin against each other.
    os.environ.update(dict.fromkeys(_THREAD_POOLS, "1"))
    counters = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="cascade-metrics-")
    try:
        supervisor = _Supervisor(_application(address, workers))
        supervisor.job_environment = environment if with_worker else None
        supervisor.run()
    finally:
        if os.getpid() == master:  # forked workers leave through here too
            shutil.rmtree(counters)


def _application(address: str, workers: int) -> _Application:
    from api.app import create_app
    from service.access import keys

    store = stores.open_store(retrain=False)
    logs.start(store.settings.log_level)
    if key := keys.create_first(store):
        click.echo(f"Admin key, shown only this once: {key}")
    app = create_app(store)
    model_cache, recorder = app.extensions["cascade"].recommender.model_cache, app.extensions["cascade"].recorder
    # Loaded before the fork, so that workers share the libraries and the compiled kernels, and start ready.
    model_cache.sync()
    store.close()
    gc.freeze()
    WebWorker.takes_turns = not store.is_postgres  # reads that wait for a server had better overlap
    options = {
        "bind": address,
        "workers": workers,
        "worker_class": WebWorker,
        "threads": THREADS,
        "keepalive": 75,  # longer than load balancers usually keep an idle connection
        "limit_request_line": 0,  # the C parser then allows 1 MiB; the largest other setting is too short for a filter
        # No header is taken on trust, so there is no need to parse the peer's address for each request.
        "forwarded_allow_ips": "*",
        "secure_scheme_headers": {},
        "forwarder_headers": "",
        "control_socket_disable": True,
        "logger_class": _Logger,
        "pre_fork": WebWorker.pre_fork,
        "child_exit": WebWorker.child_exit,
        "post_worker_init": lambda worker: (model_cache.watch(), recorder.watch()),
        "worker_exit": lambda arbiter, worker: recorder.flush(),
    }
    return _Application(app, options)
