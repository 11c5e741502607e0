import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.clients import COMMAND
from tests.support.machine import free_port

RECIPES = Path(__file__).parents[3] / "docs/lists.md"


def shell(script, **variables):
    done = subprocess.run(["bash", "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_demo_runs_from_any_folder_and_its_curl_line_and_the_recipes_work(tmp_path):
    for package in ("api", "models"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    environment = os.environ | {"TMPDIR": str(tmp_path), "CASCADE_HOME": str(tmp_path / "untouched")}
    command, recipes = (
        [*COMMAND, "demo", "--port", str(free_port())],
        re.findall("```sh\n(.*?)```", RECIPES.read_text(), re.S),
    )
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shown = ""
            while not (line := demo.stdout.readline()).startswith("curl"):
                assert line, shown
                shown += line
            (answer,) = shell(line)
            key, url = re.search(r"Bearer (\w+)' '(http://[^/]+)", line).groups()
            replies = shell("".join(recipes), KEY=key, URL=url)
        finally:
            demo.terminate()
    assert answer["items"][0]["item_id"].replace("-", " ").title() in shown.partition("Cascade recommends")[2]
    assert len(replies) == "".join(recipes).count("api ")
    assert all(reply.get("items") or reply.get("received") for reply in replies), replies
    assert not [*tmp_path.glob("cascade-*"), *tmp_path.glob("untouched")]
