"""The demos, and the commands that the docs give for them."""

import csv
import json
import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.clients import COMMAND
from tests.support.machine import free_port

DOCS = Path(__file__).parents[3] / "docs"


class Demo:
    """A running demo, as someone who has read its output uses it."""

    def __init__(self, shown, folder):
        self.shown = shown
        self.folder = folder
        key, url = re.search(r"Bearer (\w+)' '(http://[^/]+)", shown).groups()
        self.variables = {"KEY": key, "URL": url, "CASCADE_HOME": re.search(r"CASCADE_HOME=(\S+)", shown)[1]}

    def shell(self, script):
        """Run commands, of which none may fail, and return the replies that they print."""
        script = f'set -e -o pipefail\ncascade() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
        environment = os.environ | self.variables
        done = subprocess.run(["bash", "-c", script], cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done
        return [json.loads(line) for line in done.stdout.splitlines()]

    def follow(self, page):
        """Run a page's commands, and return each reply with the line that asked for it."""
        script = "".join(re.findall("```sh\n(.*?)```", (DOCS / page).read_text(), re.S))
        replies = list(zip(re.findall("^api .*", script, re.M), self.shell(script), strict=True))
        assert [line for line, reply in replies if reply.get("items") == []] == []
        return replies

    def assert_curl_line_gives_the_shown_list(self):
        (answer,) = self.shell(self.shown.splitlines()[-1])
        assert answer["items"][0]["item_id"].replace("-", " ").title() in self.shown.partition("Cascade recommends")[2]


@contextmanager
def running_demo(folder, *options):
    environment = os.environ | {"TMPDIR": str(folder), "CASCADE_HOME": str(folder / "untouched")}
    command = [*COMMAND, "demo", "--port", str(free_port()), *options]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            shown = line = ""
            while not line.startswith("curl"):
                line = process.stdout.readline()
                assert line, shown
                shown += line
            yield Demo(shown, folder)
        finally:
            process.terminate()
    assert not [*folder.glob("cascade-*"), *folder.glob("untouched")]


def reply_to(replies, words):
    return next(reply for line, reply in replies if words in line)


def test_the_demo_runs_from_any_folder_and_the_pages_on_lists_and_music_work(tmp_path):
    for package in ("api", "models"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    with running_demo(tmp_path) as demo:
        demo.assert_curl_line_gives_the_shown_list()
        demo.follow("lists.md")
        replies = demo.follow("music.md")
    assert {item["attributes"]["genres"][0] for item in reply_to(replies, "interests")["items"]} >= {"jazz", "soul"}
    assert [item["item_id"] for item in reply_to(replies, "again")["items"]] == ["blue-swing"]
    assert reply_to(replies, "/results")["events"] == {"impression": 1, "play": 3, "skip": 1}


def test_the_shops_walkthrough_works_on_its_demo(tmp_path):
    with running_demo(tmp_path, "--shop") as demo:
        demo.assert_curl_line_gives_the_shown_list()
        (week,) = demo.shell('curl -sf -H "Authorization: Bearer $KEY" $URL/admin/placements/front-page/results')
        replies = demo.follow("shop.md")
    assert week["lists"] > week["events"]["click"] > week["events"]["purchase"] > 0
    home = reply_to(replies, "placement=home")["items"]
    assert (len(home), home[1]["source"]) == (8, "pinned")
    assert "alder-beans" in [item["item_id"] for item in reply_to(replies, "/together")["items"]]
    results = reply_to(replies, "/results")
    assert (results["events"], results["value"]) == ({"click": 1, "purchase": 2}, 19)
    with (tmp_path / "email.csv").open() as file:
        assert next(csv.DictReader(file))["list_id"].startswith("email")
