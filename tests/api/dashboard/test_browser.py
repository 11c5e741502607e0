"""The dashboard in Chromium, on a desktop and on a phone."""

import json
import os
import subprocess
import threading

import pytest
from selenium.webdriver import Keys
from werkzeug.serving import make_server

from service.monitoring import ab_reports
from tests.support import planted
from tests.support.browser import Browser, find_programs
from tests.support.clients import KEY
from tests.support.machine import eventually, require
from tests.support.monitoring import flush

MARKUP = '<a href="#planted">ann</a>'


@pytest.fixture(scope="module")
def browser():
    with Browser(*require(find_programs(), "Chromium with its driver")) as opened:
        yield opened


@pytest.fixture
def address(api, browser):
    """Serve the test's own application from a thread, which is quicker to start than gunicorn."""
    server = make_server("127.0.0.1", 0, api.app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    browser.get("about:blank")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    server.shutdown()


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return browser.execute_script(script, selector)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_from_a_new_experiment_down_to_one_rating_and_on_to_activating_its_winner(browser, api, serve):
    planted.load(api)
    api.ok("POST", "/ratings", [{"user_id": MARKUP, "item_id": f"jazz-{number}", "rating": 5} for number in range(9)])
    server = serve(CASCADE_AUTO_RETRAIN="false")
    browser.sign_in(f"http://127.0.0.1:{server.port}/dashboard", KEY)

    run_an_experiment(browser)
    experiment = server.ok("GET", "/admin/experiments/1")
    variant = open_the_second_fold_of_the_best_variant(browser, experiment)
    users = server.ok("GET", f"/admin/experiments/1/users?variant={variant}&batch=2")["items"]
    check_the_scatter_plot(browser, users)
    activate_the_winner(browser, server, experiment)
    check_the_live_and_user_pages(browser, server)
    assert browser.get_log("browser") == []  # no failed request, script error or breach of the policy


def run_an_experiment(browser):
    browser.press("Experiments")
    browser.wait_for("No experiments yet")
    browser.press("New experiment")
    browser.wait_for("Protocol")
    for method in ("ease", "item-knn", "cascade-pearson"):
        browser.one(f"[name=method][value={method}]").click()
    browser.one("[name='cascade-pearson.nu']").send_keys("0.1, 0.9")
    browser.one("[name=folds]").send_keys("2\n")
    browser.wait_for("Train and activate")  # the page follows its job
    eventually(lambda: "Level 1 recall" in texts(browser, ".key button"))


def open_the_second_fold_of_the_best_variant(browser, experiment):
    """Click through the charts of RMSE, and return the variant's number."""
    browser.one("[name=metric] [value=rmse]").click()
    browser.wait_for("RMSE by method")
    browser.point_at(browser.one(".ranking .point"))
    browser.wait_for("RMSE by fold")
    browser.point_at(browser.one(".columns .point:nth-child(2)"))
    browser.wait_for("Users × items")
    with_rmse = [result for result in experiment["results"] if result["metrics"]["rmse"]]
    best = min(with_rmse, key=lambda result: result["metrics"]["rmse"])
    assert browser.current_url.endswith(f"/variants/{best['variant']}/batches/2")
    return best["variant"]


def check_the_scatter_plot(browser, users):
    errors = [abs(row["rating"] - row["predicted_rating"]) for user in users for row in user["ratings"]]

    def wait_for_the_points_within(threshold):
        expected = sum(error <= threshold for error in errors)
        eventually(lambda: len(browser.all(".scatter .trace:first-child .point")) == expected, 10)

    browser.one(".scatter .point")
    wait_for_the_points_within(0.5)
    browser.one("#colouring input").send_keys(Keys.RIGHT * 3)
    wait_for_the_points_within(0.8)

    first_point = {"curveNumber": int(errors[0] > 0.8), "pointNumber": 0}
    browser.execute_script("Plotly.Fx.hover(arguments[0], [arguments[1]])", browser.one(".scatter"), first_point)
    eventually(lambda: MARKUP in "".join(texts(browser, ".hovertext")), 10)
    browser.point_at(browser.all(".scatter .point")[-1])
    eventually(lambda: ", predicted " in browser.one("#reading span").text, 10)
    assert browser.all("a[href='#planted']") == []


def activate_the_winner(browser, server, experiment):
    browser.get(f"http://127.0.0.1:{server.port}/dashboard/experiments/1")
    browser.one(".heading .primary").click()
    browser.switch_to.alert.accept()
    browser.wait_for("Popularity's")  # the table of versions, once the job is done
    eventually(lambda: server.answer(MARKUP)["model_version"])
    winner = experiment["results"][experiment["winner"] - 1]
    newest_version = server.ok("GET", "/admin/models")["items"][0]
    assert newest_version["method"] == winner["method"]


def check_the_live_and_user_pages(browser, server):
    eventually(lambda: any(day["model_version"] for day in server.ok("GET", "/admin/monitoring")["items"]))
    browser.press("Live")
    browser.one(".days .point")
    browser.press("Users")
    browser.wait_for(MARKUP)
    browser.one(".people a").click()
    browser.wait_for("9 in their history")
    browser.get("about:blank")  # so that no page polls a server that is gone


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_on_a_phone_from_a_search_to_a_placement_and_its_test(browser, api, address):
    planted.load(api)
    for _ in range(10):
        api.train("popular")
        api.answer("jazz-fan-0")
    api.train("ease")
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.sign_in(f"{address}/dashboard/items?q=jazz+12", KEY)
    browser.press("jazz 12")
    wait_for_a_page_that_fits(browser, "Bought together")
    browser.press("Try it as a like")
    try_options_and_run_the_curl_line(browser)
    save_and_test_the_options(browser, api)

    browser.press("Overview")
    wait_for_a_page_that_fits(browser, "Roll back")
    eventually(lambda: "Version 10" in texts(browser, ".key button"))
    colours = browser.execute_script("return document.querySelector('.days').data.map(trace => trace.line.color)")
    assert len(set(colours)) == len(colours) == 11
    assert browser.get_log("browser") == []


def wait_for_a_page_that_fits(browser, text):
    browser.wait_for(text)
    boxes = "[document.documentElement, ...document.querySelectorAll('.card, .scroll')]"
    assert browser.execute_script(f"return {boxes}.filter(box => box.scrollWidth > box.clientWidth + 1)") == []


def try_options_and_run_the_curl_line(browser):
    browser.wait_for("The list")
    browser.one("[name=filter]").send_keys("title != 'it''s $(exit) `exit`' AND year < 1980")
    browser.one("[name=find]").send_keys("metal 29\n")
    browser.wait_for("metal 29")
    browser.one("[name=item][value=metal-29]").click()
    wait_for_a_page_that_fits(browser, '{"item_id": "metal-29"}')
    (line,) = texts(browser, ".command pre")
    environment = os.environ | {"KEY": KEY, "no_proxy": "127.0.0.1"}
    reply = subprocess.run(["bash", "-c", line], env=environment, capture_output=True, check=True)
    titles = [item["item_id"].replace("-", " ") for item in json.loads(reply.stdout)["items"]]
    assert len(titles) == 10
    assert texts(browser, "#list td:first-child a") == titles


def save_and_test_the_options(browser, api):
    browser.one("[name=name]").send_keys("home\n")
    browser.wait_for("The options are saved")
    browser.press("Change or test the options")
    browser.wait_for("Test against home")
    browser.one("[name=n]").send_keys("3\n")
    browser.wait_for("n=3")
    browser.press("Test against home")
    browser.wait_for("A/B test 1 has started")

    test = api.ok("GET", "/admin/ab-tests/1")
    assert test["challenger"]["options"] == test["control"]["options"] | {"n": 3}
    list_id = api.ok("GET", "/users/ann/recommendations?placement=home")["list_id"]
    api.rate("ann", "jazz-1", event="purchase", value=18.25, list_id=list_id)
    flush(api)
    ab_reports.update(api.store)
    browser.refresh()
    wait_for_a_page_that_fits(browser, "18.25")
    browser.one(".days .point")
