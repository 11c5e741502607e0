"""A/B tests: the active version against a challenger, each for its share of the users."""

from typing import Any

from cascade_errors import InvalidError, NotFoundError
from evaluation import live
from evaluation.metrics import tally
from evaluation.metrics.glossary import METRICS
from service.monitoring import outcomes
from service.monitoring.days import NO_REPORT
from service.store import Store
from service.training import versions
from storage.evaluation import ab_tests, served_lists
from storage.operations import jobs, state
from storage.values import timestamps
from storage.versions import model_versions

ARMS = ("control", "challenger")
USUAL_DAYS = 7
_FEWEST_USERS = 30  # in each arm; with fewer, an interval is too rough to decide by


def most_days(store: Store) -> int:
    """A test's first lists must still be there when its last ones have had their ratings."""
    return store.settings.monitor_days - outcomes.WINDOW // timestamps.DAY


def start(store: Store, challenger: int, share: float = 0.5, days: float | None = None) -> dict[str, Any]:
    if (days := days or min(USUAL_DAYS, most_days(store))) > most_days(store):
        raise InvalidError(f"must be at most {most_days(store)}, a day less than CASCADE_MONITOR_DAYS", "days")
    try:
        versions.check_servable(store, challenger)
    except (InvalidError, NotFoundError) as error:
        raise InvalidError(error.message, "challenger") from None
    with store.write() as connection:
        control, now = state.lock(connection).active_version, timestamps.now()
        model_versions.get(connection, challenger)  # it may have expired meanwhile
        if control in (None, challenger):
            raise InvalidError("must be another version than the active one, which is the control", "challenger")
        if running := ab_tests.running(connection):
            raise InvalidError(f"A/B test {running.test_id} is running; stop it first")
        if jobs.any_open(connection, "train"):
            raise InvalidError("a training job would end the test at once; wait for it, or cancel it")
        ends_at = now + int(days * timestamps.DAY)
        test_id = ab_tests.add(
            connection, control=control, challenger=challenger, share=share, started_at=now, ends_at=ends_at
        )
    return get(store, test_id)


def stop(store: Store, test_id: int) -> dict[str, Any]:
    """Everyone gets the active version again."""
    with store.write() as connection:
        state.lock(connection)
        if ab_tests.get(connection, test_id).running:
            ab_tests.end(connection)
    return get(store, test_id)


def get(store: Store, test_id: int) -> dict[str, Any]:
    with store.connect() as connection:
        return _describe(ab_tests.get(connection, test_id))


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    with store.snapshot() as connection:
        rows, total = ab_tests.page(connection, n, offset)
    return {"items": list(map(_describe, rows)), "total": total}


def _describe(row: Any) -> dict[str, Any]:
    facts = row._asdict()
    report = facts.pop("report") or {}
    arms = {arm: {"model_version": facts[arm], **report.get(arm, NO_REPORT)} for arm in ARMS}
    return facts | arms | {"differences": report.get("differences", {})}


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
    end = min(test.ends_at, timestamps.now())
    days = range(test.started_at // timestamps.DAY, end // timestamps.DAY + 1)
    # A request may name its version, and a worker needs a moment to load the challenger. Those lists are left out.
    lists = [
        listed
        for day in days
        for listed in served_lists.sample(connection, day, outcomes.SAMPLE // len(days), test.started_at, end)
        if listed.version == getattr(test, ARMS[live.is_challenged(test.test_id, test.share, listed.user_id)])
    ]
    found = outcomes.by_version(connection, lists)
    report = {arm: found[version][1] for arm in ARMS if (version := getattr(test, arm)) in found}
    if len(report) == len(ARMS):
        control, challenger = found[test.control][0], found[test.challenger][0]
        gaps = {name: _difference(name, challenger[name], control[name]) for name in control}
        report["differences"] = {name: gap for name, gap in gaps.items() if gap}
    return report


def _difference(metric: str, challenger: tally.Ratio, control: tally.Ratio) -> dict[str, Any] | None:
    if (found := tally.difference(challenger, control)) is None:
        return None
    gap, ends = found
    decided = ends and not ends[0] <= 0 <= ends[1] and min(challenger.users, control.users) >= _FEWEST_USERS
    better = ARMS[(gap > 0) != METRICS[metric].lower_is_better] if decided else None
    return {"difference": gap, "interval": ends and list(ends), "better": better}
