"""Prometheus metrics. Under `cascade serve` the counters live in files, so that any worker reports for all."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import flask
import prometheus_client as prometheus
from prometheus_client import multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric

from api.http.counter_files import CounterFiles
from service.monitoring import status
from service.store import Store
from storage.values import timestamps

_FOLDER = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
_FILES = CounterFiles(Path(_FOLDER)) if _FOLDER else None
_REGISTRY = prometheus.CollectorRegistry()
_LATENCY = prometheus.Histogram(
    "cascade_request_seconds",
    "Time taken to answer a request.",
    ("route", "status"),
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=_REGISTRY,
)
_LISTS = prometheus.Counter("cascade_lists", "Lists returned, personal or fallback.", ("kind",), registry=_REGISTRY)


def count_list(personal: bool) -> None:
    """Count a recommendation list, as personal or as a fallback."""
    with contextlib.suppress(OSError):  # a count that cannot be kept must not fail the request
        _restore_files()
        _LISTS.labels("personal" if personal else "fallback").inc()


def start_clock() -> None:
    """Note when the request began."""
    flask.g.started = time.perf_counter()


def stop_clock(response: flask.Response) -> flask.Response:
    """Record how long the request took, and return its response as it is."""
    seconds = time.perf_counter() - flask.g.started
    route = flask.request.endpoint or "unmatched"
    with contextlib.suppress(OSError):
        _restore_files()
        _LATENCY.labels(route, response.status_code).observe(seconds)
    return response


def _restore_files() -> None:
    if _FILES:
        _FILES.restore()


class Report:
    """A Prometheus collector of all workers' counters, and of the gauges that the database holds."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        counters = _counters()
        yield from counters
        share = _fallback_share(counters)
        yield _gauge("fallback_share", "Share of lists that were fallbacks, since the start.", share)
        yield from _status_gauges(self._store)


def _counters() -> list[Metric]:
    if _FILES:
        _FILES.restore()
        return list(multiprocess.MultiProcessCollector(None).collect())
    return list(_REGISTRY.collect())


def _fallback_share(counters: list[Metric]) -> float:
    lists_by_kind = {}
    for metric in counters:
        for sample in metric.samples:
            if sample.name == "cascade_lists_total":
                lists_by_kind[sample.labels["kind"]] = sample.value
    total = sum(lists_by_kind.values())
    return lists_by_kind.get("fallback", 0) / total if total else 0


def _status_gauges(store: Store) -> Iterator[Metric]:
    summary = status.summary(store)
    if model := summary["model"]:
        yield _gauge("model_version", "The active version.", model.version)
        yield _gauge("model_age_seconds", "Time since it was trained.", _seconds_since(model.created_at))
    yield _gauge("model_refused", "1 if the newest version was kept but not activated.", summary["refused"])
    if job := summary["last_training"]:
        yield _gauge("last_job_succeeded", "1 if the last training job succeeded.", job.status == "succeeded")
    if heartbeat := summary["worker_heartbeat"]:
        age = _seconds_since(heartbeat)
        yield _gauge("worker_heartbeat_age_seconds", "Time since a job worker was last seen.", age)


def _gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(f"cascade_{name}", description, value)


def _seconds_since(timestamp: int) -> float:
    return (timestamps.now() - timestamp) / timestamps.SECOND
