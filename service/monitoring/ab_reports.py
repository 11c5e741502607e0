"""Compare the arms of A/B tests, by the hits of their sampled lists and by the events that carry their lists' ids."""

from typing import Any

from evaluation import live
from evaluation.metrics.glossary import METRICS
from evaluation.metrics.ratios import Ratio, Ratios, difference
from service.monitoring import outcomes
from service.placements import results
from service.store import Store
from storage.evaluation import ab_tests, served_lists
from storage.evaluation.served_lists import ServedList
from storage.values import timestamps

ARMS = ("control", "challenger")
MIN_USERS = 30  # or buckets of users, in each arm; with fewer, an interval is too rough to decide by


def update(store: Store) -> None:
    """Compare the arms of each test for which events may still come."""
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
    """Return the report of each arm, and their `differences` in the metrics that both have."""
    # Served lists do not record their placement, so only a test of versions has their metrics.
    by_version = {} if test.placement else outcomes.by_version(connection, _sample_lists(connection, test))
    tallies = results.of_test(connection, test.test_id, test.started_at)
    report: dict[str, Any] = {}
    ratios = []
    for arm, version, tally in zip(ARMS, (test.control, test.challenger), tallies, strict=True):
        outcome = by_version.get(version) or outcomes.Outcome({}, outcomes.EMPTY_REPORT)
        earned = {"clicks": tally.rate("click"), "purchases": tally.rate("purchase"), "value": tally.value_per_list()}
        report[arm] = _describe_arm(outcome.report, earned) | {"results": tally.describe()}
        ratios.append({**outcome.ratios, **earned})

    control, challenger = ratios
    gaps = {name: _describe_difference(name, challenger[name], control[name]) for name in control if name in challenger}
    report["differences"] = {name: gap for name, gap in gaps.items() if gap}
    return report


def _describe_arm(quality: dict[str, Any], earned: Ratios) -> dict[str, Any]:
    metrics = quality["metrics"] | {name: ratio.value() for name, ratio in earned.items()}
    intervals = dict(quality["intervals"])
    for name, ratio in earned.items():
        interval = ratio.interval() if name == "value" else results.share_interval(ratio)
        if interval:
            intervals[name] = list(interval)
    return quality | {"metrics": metrics, "intervals": intervals}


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
    measured = {"control": control.n_measured, "challenger": challenger.n_measured}
    if gap.interval is None:
        return {"difference": gap.value, "interval": None, "better": None, "measured": measured}
    low, high = gap.interval
    excludes_zero = low > 0 or high < 0
    better = None
    if excludes_zero and min(measured.values()) >= MIN_USERS:
        challenger_wins = gap.value < 0 if metric in METRICS and METRICS[metric].lower_is_better else gap.value > 0
        better = "challenger" if challenger_wins else "control"
    return {"difference": gap.value, "interval": [low, high], "better": better, "measured": measured}
