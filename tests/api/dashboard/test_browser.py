"""The dashboard in Chromium, on a real server with a real job worker."""

import pytest
from selenium.webdriver import Keys

from tests.support import planted
from tests.support.browser import Browser, find_programs
from tests.support.clients import KEY
from tests.support.machine import eventually, require

MARKUP = '<a href="#planted">ann</a>'


@pytest.fixture
def browser():
    with Browser(*require(find_programs(), "Chromium with its driver")) as opened:
        yield opened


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
    eventually(lambda: "Level 1 recall" in texts(browser, ".curves .legendtext"))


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

    browser.execute_script("Plotly.Fx.hover(arguments[0], [{curveNumber: 0, pointNumber: 0}])", browser.one(".scatter"))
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
