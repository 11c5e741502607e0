"""A scratch deployment, driven from outside as its users drive it."""

import contextlib
import http.client
import json
import os
import re
import secrets
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

CASCADE = (sys.executable, "-P", "-m", "cascade")
MIB = 2**20
_WRK_REPORT = re.compile(r"99% +(?P<p99>[\d.]+)(?P<unit>\w+).*Requests/sec: +(?P<rate>[\d.]+)", re.DOTALL)
_MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


class Cost(NamedTuple):
    """What one command took."""

    seconds: float
    peak_mib: float


class Load(NamedTuple):
    """The rate and the latency of requests under load."""

    per_second: float
    p99_ms: float


def memory_mib(process: psutil.Process) -> float:
    """Return the memory of the process and its children together, with shared pages counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            total += member.memory_full_info().pss
    return total / MIB


def median_ms(step: Callable[[int], object], seconds: float = 0.5, most: int = 300) -> float:
    """Return the median time of a step, repeated for so many seconds or at most so often, but at least three times.

    `step` gets the number of the repeat, which it can use to avoid doing the same thing twice.
    """
    times: list[float] = []
    while len(times) < 3 or (sum(times) < seconds and len(times) < most):
        started = time.perf_counter()
        step(len(times))
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def print_table(columns: dict[str, dict[str, float]]) -> None:
    """Print a Markdown table. `columns` has each column's figures by the name of their row."""
    print("| | " + " | ".join(columns) + " |")
    print("|---|" + "---:|" * len(columns))
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    for row in rows:
        cells = [_format_figure(column.get(row)) for column in columns.values()]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def _format_figure(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}"


class Deployment:
    """A store in a scratch folder, with the commands and the server that work on it."""

    def __init__(self, home: Path, database_url: str | None = None, command: Sequence[Any] = CASCADE) -> None:
        home.mkdir(exist_ok=True)
        self.home = home
        self.command = command
        self.key = secrets.token_hex(16)
        self.port = 0
        self.headers = {"Authorization": f"Bearer {self.key}"}
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("CASCADE_")}
        self.environment |= {
            "CASCADE_HOME": str(home),
            "CASCADE_DATABASE_URL": database_url or "",
            "CASCADE_ADMIN_KEY": self.key,
            "CASCADE_LOG_LEVEL": "warning",
        }

    def run(self, *arguments: object, watch_memory: bool = False) -> Cost:
        """Run a command to its end. Its peak memory is 0 unless it is watched."""
        started = time.perf_counter()
        peak = 0.0
        command = [*self.command, *map(str, arguments)]
        with psutil.Popen(command, env=self.environment, stdout=subprocess.DEVNULL) as process:
            while watch_memory and process.poll() is None:
                peak = max(peak, memory_mib(process))
                time.sleep(0.25)
        if process.returncode:
            raise SystemExit(f"{arguments} failed")
        return Cost(time.perf_counter() - started, peak)

    @contextlib.contextmanager
    def serving(self, workers: int = 2) -> Iterator[psutil.Process]:
        """Run the server on a free port for the length of a `with` block, and yield its process once it is ready."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            _, self.port = probe.getsockname()
        self._connection = http.client.HTTPConnection("127.0.0.1", self.port)
        command = [*self.command, "serve", "--port", str(self.port), "--workers", str(workers), "--no-worker"]
        with psutil.Popen(command, env=self.environment) as server:
            try:
                while not self._is_ready():
                    if server.poll() is not None:
                        raise SystemExit("the server did not start")
                    time.sleep(0.05)
                yield server
            finally:
                self._connection.close()
                server.terminate()

    def _is_ready(self) -> bool:
        try:
            response, _ = self.send("GET", "/health/ready")
        except OSError:
            return False
        return response.status == 200

    def send(self, method: str, url: str, body: bytes | None = None, **headers: str) -> tuple[Any, bytes]:
        """Send one request on the open connection, and return the response and its body."""
        try:
            self._connection.request(method, url, body, self.headers | headers)
            response = self._connection.getresponse()
            return response, response.read()
        except OSError:
            self._connection.close()
            raise

    def call(self, method: str, url: str, body: object = None) -> bytes:
        """Send a request with a JSON body, and return the response's body. A failure ends the benchmark."""
        encoded = None if body is None else json.dumps(body).encode()
        response, content = self.send(method, url, encoded)
        if response.status >= 300:
            raise SystemExit(f"{method} {url} answered {response.status}: {content[:500]!r}")
        return content

    def load(self, request: str, seconds: int = 5) -> Load:
        """Put the server under load with wrk, on eight connections.

        `request` is a Lua expression that ends in `list(user)`, `rate(user)` or `view(user)`. `n` counts the requests.
        """
        self._connection.close()  # the server would drop it while it idles
        script = self.home / "load.lua"
        script.write_text(f"""
            n = 0
            function list(user) return wrk.format("GET", "/users/c" .. user .. "/recommendations") end
            function rate(user)
              local row = '{{"user_id": "c' .. user .. '", "item_id": "p' .. (n * 7 % 1000) .. '", "rating": 5}}'
              return wrk.format("POST", "/ratings", nil, row)
            end
            function view(user)
              local row = '{{"user_id": "c' .. user .. '", "item_id": "p' .. (n * 7 % 1000) .. '", "event": "view"}}'
              return wrk.format("POST", "/ratings", nil, row)
            end
            function request() n = n + 1 return {request} end
        """)
        command = ["wrk", "--threads=1", "--connections=8", f"--duration={seconds}", "--latency", f"--script={script}"]
        command += [f"--header=Authorization: Bearer {self.key}", f"http://127.0.0.1:{self.port}"]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        found = _WRK_REPORT.search(report)
        if not found or "Non-2xx" in report:
            raise SystemExit(report)
        p99_ms = float(found["p99"]) * _MILLISECONDS[found["unit"]]
        return Load(float(found["rate"]), p99_ms)
