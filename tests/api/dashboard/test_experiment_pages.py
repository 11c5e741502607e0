"""What the dashboard says about experiments and their schedules."""

from dataclasses import replace
from html.parser import HTMLParser

from service.experiments import retention, schedules
from storage.values import timestamps
from tests.support import planted
from tests.support.dashboard import marked, on_sqlite, words
from tests.support.experiments import QUICK, run_experiment

TOMORROW = timestamps.to_iso(timestamps.now() + timestamps.DAY)[:16]
GRID = {"method": ["popular", "trending"], "trending.half_life": "0.1, 9", "name": "Mine", "every_hours": "24"}


class Form(HTMLParser):
    """The fields that a browser would post from a page."""

    def __init__(self, reply):
        super().__init__()
        self.fields = {"method": []}
        self.feed(reply.text)

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        if tag == "select":
            self.select = attributes["name"]
        elif "selected" in attributes:
            self.fields[self.select] = attributes["value"]
        elif "checked" in attributes:
            self.fields["method"].append(attributes["value"])
        elif tag == "input" and attributes["name"] != "method":
            self.fields[attributes["name"]] = attributes["value"]


@on_sqlite
def test_the_form_marks_the_field_that_it_refuses_and_names_its_method(admin):
    faults = {"trending.half_life": "0.1, 99", "start_at": "2024-05-01T10:30", "k": "0"}
    for name, text in faults.items():
        reply = admin.post("/experiments/new", GRID | {name: text})
        assert reply.status_code == 422
        assert marked(reply) == [name]
        assert f"{name}: " in words(reply)
        assert f'value="{text}"' in reply.text
    assert "Waiting for a job worker" in admin.submit("/experiments/new", {"study": "drift"})


def test_a_schedule_is_added_once_and_can_be_opened_and_changed(api, admin):
    form = GRID | {"start_at": TOMORROW, "split": "next-basket", "repeats": "true"}
    assert "Schedule 1 was added" in admin.submit("/experiments/new", form)
    page = admin.submit("/experiments/new", form)
    assert "Schedule 1 exists already" in page
    assert "half_life=9" in page
    assert f"{TOMORROW.replace('T', ' ')} UTC" in page
    (before,) = api.ok("GET", "/admin/schedules")["items"]
    assert before["next_at"] == f"{TOMORROW}:00Z"
    assert len(before["design"]["variants"]) == 3
    assert before["design"]["split"] == "next-basket"
    assert before["design"]["repeats"] is True

    opened = Form(admin.get("/experiments/schedules/1")).fields
    assert "every 6 hours" in admin.submit("/experiments/schedules/1", opened | {"every_hours": "6"})
    (after,) = api.ok("GET", "/admin/schedules")["items"]
    assert sorted(map(str, after["design"].pop("variants"))) == sorted(map(str, before["design"].pop("variants")))
    assert after == before | {"every_hours": 6}


@on_sqlite
def test_saving_a_schedule_keeps_what_the_form_cannot_show(api, admin):
    methods = ["trending", {"method": "trending", "params": {"half_life": 2}}]
    api.ok("POST", "/admin/schedules", {"every_hours": 1})
    overdue = {"methods": methods, "start_at": "2024-05-01T10:30:07Z", "every_hours": 2}
    before = api.ok("PUT", "/admin/schedules/1", overdue)
    opened = Form(admin.get("/experiments/schedules/1")).fields
    admin.submit("/experiments/schedules/1", opened | {"name": "Other"})
    assert api.ok("GET", "/admin/schedules")["items"] == [before | {"name": "Other"}]
    assert api.call("PUT", "/admin/schedules/2", overdue).status == 404


def test_removing_a_schedule_cancels_its_queued_run(api, admin):
    admin.submit("/experiments/new", GRID)
    schedules.start_due(api.store)
    assert "exists already" in admin.submit("/experiments/new", GRID)
    assert "experiment 1, is cancelled" in admin.submit("/experiments/schedules/1/delete")
    assert api.ok("GET", "/admin/experiments/1")["status"] == "cancelled"


@on_sqlite
def test_an_experiment_shows_results_as_they_come_and_has_no_winner_if_it_is_cancelled(api, admin):
    states = []

    def cancel_in_the_fourth_trial(share, stage):
        states.append(admin.get("/experiments/1/progress").json["state"])
        if share == 0.5:
            assert "1 of 3 variants have a result" in admin.read("/experiments/1")
            assert "The experiment is cancelled" in admin.submit("/experiments/1/cancel")

    planted.load(api)
    run_experiment(api, QUICK, progress=cancel_in_the_fourth_trial)
    assert len(set(states)) == 2  # so the page reloads when a variant has finished
    page = admin.read("/experiments/1")
    assert "No winner: the experiment did not run to its end" in page
    assert "Stopped after 1 of 2 folds" in page
    assert "Train and activate" not in page + admin.read("/experiments/1/variants/1")
    assert "nDCG 0." not in admin.read("/experiments")
    assert admin.get("/experiments/1/variants/3/batches/1").status_code == 404
    assert api.ok("GET", "/admin/experiments/1")["winner"] is None
    assert api.call("POST", "/admin/experiments/1/promote").status == 202


@on_sqlite
def test_a_finished_experiment_names_its_metric_and_the_rows_that_retention_took(api, admin):
    planted.load(api)
    run_experiment(api, QUICK | {"metric": "level1_f1"})
    assert "No winner: Level 1 F1 was to pick it" in admin.read("/experiments/1")
    run_experiment(api, QUICK | {"metric": "recall"})
    page = admin.submit("/experiments/2/cancel")
    assert "had already succeeded" in page
    assert "wins by Recall" in page
    assert "partial" not in admin.get("/experiments/2/export").headers["Content-Disposition"]

    api.store.settings = replace(api.store.settings, keep_result_rows=3500)
    retention.expire(api.store)
    lacking = "lack the rows of trending half_life=0.01 (fold 2); trending half_life=1 (folds 1, 2)."
    assert lacking in admin.read("/experiments/2")
    assert "ratings-partial.csv" in admin.get("/experiments/2/export").headers["Content-Disposition"]
    assert "ratings-partial.csv" in api.call("GET", "/admin/experiments/2/export").headers["Content-Disposition"]
    assert "No rows are left" in admin.read("/experiments/1")
