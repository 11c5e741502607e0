"""A/B tests: the active version against another, or a placement's options against others."""

from collections.abc import Mapping
from typing import Any

from cascade_errors import InvalidError, NotFoundError
from service.monitoring import outcomes
from service.monitoring.ab_reports import ARMS
from service.store import Store
from service.training import versions
from storage.evaluation import ab_tests
from storage.operations import jobs, placements, state
from storage.values import timestamps
from storage.versions import model_versions

METRICS = ("hit_rate", "clicks", "purchases", "value")  # that a test can be judged by
USUAL_DAYS = 7
_ACTIVE = 0  # in place of a version, where both arms get whichever is active


def most_days(store: Store) -> int:
    """Return how long a test may last. Its first lists must still be kept when its last ones have had their ratings."""
    return store.settings.monitor_days - outcomes.WINDOW // timestamps.DAY


def start(
    store: Store, challenger: int, metric: str = "hit_rate", share: float = 0.5, days: float | None = None
) -> dict[str, Any]:
    """Start a test in which this share of the users gets the challenger in place of the active version."""
    duration = _duration(store, days)
    try:
        versions.check_servable(store, challenger)
    except (InvalidError, NotFoundError) as error:
        raise InvalidError(error.message, "challenger") from None
    with store.write() as connection:
        control = state.lock(connection).active_version
        model_versions.get(connection, challenger)  # it may have expired meanwhile
        if control in (None, challenger):
            raise InvalidError("must be another version than the active one, which is the control", "challenger")
        test_id = _add(connection, duration, control=control, challenger=challenger, metric=metric, share=share)
        if jobs.any_open(connection, "train"):
            raise InvalidError("a training job would end the test at once; wait for it, or cancel it")
    return get(store, test_id)


def start_on_placement(
    store: Store,
    placement: str,
    options: Mapping[str, Any],
    metric: str = "clicks",
    share: float = 0.5,
    days: float | None = None,
) -> dict[str, Any]:
    """Start a test in which this share of the users gets these options in place of the placement's own."""
    duration = _duration(store, days)
    if metric == "hit_rate":
        raise InvalidError("a test of options is judged by clicks, purchases or value", "metric")
    with store.write() as connection:
        state.lock(connection)
        stored = placements.options(connection, placement)
        if stored is None:
            raise InvalidError(f"has no stored options; put some at /admin/placements/{placement}", "placement")
        arms = {"control": _ACTIVE, "challenger": _ACTIVE, "control_options": stored, "challenger_options": options}
        test_id = _add(connection, duration, placement=placement, metric=metric, share=share, **arms)
    return get(store, test_id)


def _duration(store: Store, days: float | None) -> int:
    max_days = most_days(store)
    days = days or min(USUAL_DAYS, max_days)
    if days > max_days:
        raise InvalidError(f"must be at most {max_days}, a day less than CASCADE_MONITOR_DAYS", "days")
    return int(days * timestamps.DAY)


def _add(connection: Any, duration: int, **values: Any) -> int:
    running = ab_tests.running(connection)
    if running:
        raise InvalidError(f"A/B test {running.test_id} is running; stop it first")
    now = timestamps.now()
    return ab_tests.add(connection, started_at=now, ends_at=now + duration, **values)


def stop(store: Store, test_id: int) -> dict[str, Any]:
    """End a test early, and return it. Everyone gets the control again."""
    with store.write() as connection:
        state.lock(connection)
        test = ab_tests.get(connection, test_id)
        if test.running:
            ab_tests.end(connection, test.placement)
    return get(store, test_id)


def get(store: Store, test_id: int) -> dict[str, Any]:
    """Return a test with both arms' figures and their differences, as of the last `ab_reports.update`."""
    with store.connect() as connection:
        return _describe(ab_tests.get(connection, test_id))


def running(store: Store) -> dict[str, Any] | None:
    """Return the running test, if there is one."""
    with store.connect() as connection:
        test = ab_tests.running(connection)
        return _describe(ab_tests.get(connection, test.test_id)) if test else None


def page(store: Store, n: int, offset: int, placement: str | None = None) -> dict[str, Any]:
    """Return a page of all tests or of one placement's, newest first."""
    with store.snapshot() as connection:
        rows, total = ab_tests.page(connection, n, offset, placement)
    return {"items": [_describe(row) for row in rows], "total": total}


def _describe(row: Any) -> dict[str, Any]:
    described = row._asdict()
    report = described.pop("report") or {}
    for arm in ARMS:
        given = {"model_version": described[arm] or None, "options": described.pop(f"{arm}_options")}
        described[arm] = given | report.get(arm, outcomes.EMPTY_REPORT)
    described["differences"] = report.get("differences", {})
    described["better"] = described["differences"].get(row.metric, {}).get("better")
    return described
