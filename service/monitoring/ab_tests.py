"""A/B tests: the active version against a challenger, each for its share of the users."""

from typing import Any

from cascade_errors import InvalidError, NotFoundError
from evaluation import live
from evaluation.metrics.glossary import METRICS
from evaluation.metrics.ratios import Ratio, difference
from service.monitoring import outcomes
from service.store import Store
from service.training import versions
from storage.evaluation import ab_tests, served_lists
from storage.evaluation.served_lists import ServedList
from storage.operations import jobs, state
from storage.values import timestamps
from storage.versions import model_versions

ARMS = ("control", "challenger")
USUAL_DAYS = 7
_MIN_USERS = 30  # in each arm; with fewer, an interval is too rough to decide by


def most_days(store: Store) -> int:
    """Return how long a test may last. Its first lists must still be kept when its last ones have had their ratings."""
    return store.settings.monitor_days - outcomes.WINDOW // timestamps.DAY


def start(store: Store, challenger: int, share: float = 0.5, days: float | None = None) -> dict[str, Any]:
    """Start a test in which this share of the users gets the challenger, and return it."""
    max_days = most_days(store)
    days = days or min(USUAL_DAYS, max_days)
    if days > max_days:
        raise InvalidError(f"must be at most {max_days}, a day less than CASCADE_MONITOR_DAYS", "days")
    try:
        versions.check_servable(store, challenger)
    except (InvalidError, NotFoundError) as error:
        raise InvalidError(error.message, "challenger") from None
    with store.write() as connection:
        control = state.lock(connection).active_version
        model_versions.get(connection, challenger)  # it may have expired meanwhile
        if control in (None, challenger):
            raise InvalidError("must be another version than the active one, which is the control", "challenger")
        running = ab_tests.running(connection)
        if running:
            raise InvalidError(f"A/B test {running.test_id} is running; stop it first")
        if jobs.any_open(connection, "train"):
            raise InvalidError("a training job would end the test at once; wait for it, or cancel it")
        now = timestamps.now()
        ends_at = now + int(days * timestamps.DAY)
        test_id = ab_tests.add(
            connection, control=control, challenger=challenger, share=share, started_at=now, ends_at=ends_at
        )
    return get(store, test_id)


def stop(store: Store, test_id: int) -> dict[str, Any]:
    """End a test early, and return it. Everyone gets the active version again."""
    with store.write() as connection:
        state.lock(connection)
        if ab_tests.get(connection, test_id).running:
            ab_tests.end(connection)
    return get(store, test_id)


def get(store: Store, test_id: int) -> dict[str, Any]:
    """Return a test with both arms' figures and their differences, as of the last `update`."""
    with store.connect() as connection:
        return _describe(ab_tests.get(connection, test_id))


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    """Return a page of tests, newest first."""
    with store.snapshot() as connection:
        rows, total = ab_tests.page(connection, n, offset)
    return {"items": [_describe(row) for row in rows], "total": total}


def _describe(row: Any) -> dict[str, Any]:
    described = row._asdict()
    report = described.pop("report") or {}
    for arm in ARMS:
        version = described[arm]
        described[arm] = {"model_version": version, **report.get(arm, outcomes.EMPTY_REPORT)}
    described["differences"] = report.get("differences", {})
    return described


def update(store: Store) -> None:
    """Compare the arms of each test for which ratings may still come."""
    with store.connect() as connection:
        tests = ab_tests.unsettled(connection)
    for test in tests:
        settled = timestamps.now() > test.ends_at + outcomes.WINDOW
        with store.snapshot() as connection:
            report = _compare(connection, test)
        if settled or report != test.report:
            with store.write() as connection:
                ab_tests.update(connection, test.test_id, report=report, settled=settled)


def _compare(connection: Any, test: Any) -> dict[str, Any]:
    """Return the report of each arm that has lists, and their `differences` if both have."""
    by_version = outcomes.by_version(connection, _sample_lists(connection, test))
    control = by_version.get(test.control)
    challenger = by_version.get(test.challenger)
    report = {}
    if control:
        report["control"] = control.report
    if challenger:
        report["challenger"] = challenger.report
    if control and challenger:
        report["differences"] = {}
        for metric in control.ratios:
            described = _describe_difference(metric, challenger.ratios[metric], control.ratios[metric])
            if described:
                report["differences"][metric] = described
    return report


def _sample_lists(connection: Any, test: Any) -> list[ServedList]:
    """Return a sample of the lists that users got from their own arm while the test ran.

    A request may name its version, and a worker needs a moment to load the challenger. Those lists are left out.
    """
    end = min(test.ends_at, timestamps.now())
    days = range(test.started_at // timestamps.DAY, end // timestamps.DAY + 1)
    lists = []
    for day in days:
        for served in served_lists.sample(connection, day, outcomes.MAX_LISTS // len(days), test.started_at, end):
            challenged = live.is_challenged(test.test_id, test.share, served.user_id)
            own_version = test.challenger if challenged else test.control
            if served.version == own_version:
                lists.append(served)
    return lists


def _describe_difference(metric: str, challenger: Ratio, control: Ratio) -> dict[str, Any] | None:
    """Return the challenger less the control, and which arm is `better` if that is clear."""
    gap = difference(challenger, control)
    if gap is None:
        return None
    if gap.interval is None:
        return {"difference": gap.value, "interval": None, "better": None}
    low, high = gap.interval
    excludes_zero = low > 0 or high < 0
    enough_users = min(challenger.n_measured, control.n_measured) >= _MIN_USERS
    better = None
    if excludes_zero and enough_users:
        challenger_wins = gap.value < 0 if METRICS[metric].lower_is_better else gap.value > 0
        better = "challenger" if challenger_wins else "control"
    return {"difference": gap.value, "interval": [low, high], "better": better}
