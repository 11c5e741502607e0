"""Prometheus metrics. Under `cascade serve` the counters live in files, so that any worker reports for all."""

import os
import time
from collections.abc import Iterator
from functools import cache

import flask
import prometheus_client as prometheus
from prometheus_client import multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric

from service.monitoring import status
from service.store import Store
from storage.values import timestamps

_LOCAL = prometheus.CollectorRegistry()
_LATENCY = prometheus.Histogram(
    "cascade_request_seconds",
    "Time taken to answer a request.",
    ("route", "status"),
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=_LOCAL,
)
_LISTS = prometheus.Counter("cascade_lists", "Lists served, personal or fallback.", ("kind",), registry=_LOCAL)


@cache
def _latency(endpoint: str | None, code: int) -> prometheus.Histogram:
    return _LATENCY.labels(endpoint or "unmatched", code)


@cache
def _lists(personal: bool) -> prometheus.Counter:
    return _LISTS.labels("personal" if personal else "fallback")


def count_list(personal: bool) -> None:
    _lists(personal).inc()


def start_clock() -> None:
    flask.g.started = time.perf_counter()


def stop_clock(response: flask.Response) -> flask.Response:
    _latency(flask.request.endpoint, response.status_code).observe(time.perf_counter() - flask.g.started)
    return response


class Report:
    """A collector of all workers' counters, and of the gauges that the database holds."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        counted = list((multiprocess.MultiProcessCollector(None) if shared else _LOCAL).collect())
        yield from counted
        samples = (sample for metric in counted for sample in metric.samples if sample.name == "cascade_lists_total")
        lists = {sample.labels["kind"]: sample.value for sample in samples}
        share = lists.get("fallback", 0) / (sum(lists.values()) or 1)
        yield GaugeMetricFamily("cascade_fallback_share", "Share of lists that were fallbacks, since the start.", share)
        yield from (GaugeMetricFamily(f"cascade_{name}", text, value) for name, text, value in self._gauges())

    def _gauges(self) -> Iterator[tuple[str, str, float]]:
        summary, now = status.summary(self._store), timestamps.now()
        if model := summary["model"]:
            yield "model_version", "The active version.", model.version
            yield "model_age_seconds", "Time since it was trained.", (now - model.created_at) / timestamps.SECOND
        if job := summary["last_training"]:
            yield "last_job_succeeded", "1 if the last training job succeeded.", job.status == "succeeded"
        if beat := summary["worker_heartbeat"]:
            yield (
                "worker_heartbeat_age_seconds",
                "Time since a job worker was last seen.",
                (now - beat) / timestamps.SECOND,
            )
