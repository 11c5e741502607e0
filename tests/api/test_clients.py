"""What a programmer gets from the OpenAPI document: examples that work, and a generated client."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import httpx
import pytest

from api.app import specification
from tests.support import planted
from tests.support.clients import KEY
from tests.support.experiments import QUICK, run_experiment, run_queued
from tests.support.monitoring import flush

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

SPECIFICATION = Path(__file__).parents[2] / "openapi.yaml"


def examples():
    """Yield each operation's id, and its method, path and body as /docs fills them in."""
    for path, described in specification()["paths"].items():
        url = path.format(**{parameter["name"]: parameter["example"] for parameter in described.pop("parameters", ())})
        for method, operation in described.items():
            body = operation.get("requestBody")
            example = body["content"]["application/json"]["example"] if body else None
            yield operation["operationId"], (method.upper(), url, example)


def test_every_operation_has_its_own_id_and_an_example_that_succeeds(api):
    planted.load(api).train("popular")
    run_experiment(api, QUICK)
    calls = dict(examples())
    assert len(calls) == len(list(examples()))

    # The others need what `POST /ratings` creates, and what a DELETE removes.
    for name in sorted(calls, key=lambda name: (name != "post_ratings", calls[name][0] == "DELETE")):
        reply = api.call(*calls[name])
        assert reply.status < 300, (name, reply.body)


def test_a_generated_client_runs_the_main_job(api, tmp_path, monkeypatch):
    (tmp_path / "config.yaml").write_text("post_hooks: []")  # no need to format the code
    options = ["--meta=none", "--fail-on-warning", "--config=config.yaml", "--output-path=generated"]
    command = [sys.executable, "-m", "openapi_python_client", "generate", f"--path={SPECIFICATION}", *options]
    subprocess.run(command, cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    models = import_module("generated.models")

    def forward(request):
        status, content, headers = api.send(
            request.method, request.url.raw_path.decode(), request.content, dict(request.headers)
        )
        return httpx.Response(status, headers=list(headers), content=content)

    transport = {"transport": httpx.MockTransport(forward)}
    client = import_module("generated").AuthenticatedClient("http://localhost", token=KEY, httpx_args=transport)

    def call(operation, *arguments, **options):
        return import_module(f"generated.api.{operation}").sync(*arguments, client=client, **options)

    assert call("items.upsert_items", body=[models.Item.from_dict(item) for item in planted.ITEMS]).changed == 60
    assert call("ratings.post_ratings", body=[models.Rating(**row) for row in planted.ratings()]).skipped == 0
    job_id = call("admin.retrain", body=models.Retrain(method="popular")).job_id
    run_queued(api, kind="train")
    assert call("admin.get_job", job_id).status == "succeeded"
    api.sync()

    home = models.Placement(n=3, attributes=["title"], pins=[models.Pin(position=1, item_id="metal-1")])
    call("placements.put_placement", "home", body=home)
    listed = call("recommendations.get_recommendations", "ann", placement="home", filter_="genres = 'metal'")
    assert (listed.model_version, len(listed.items), listed.items[0].attributes["title"]) == (1, 3, "metal 1")

    purchase = models.Rating(user_id="ann", item_id="metal-1", event="purchase", value=9.5, list_id=listed.list_id)
    call("ratings.post_ratings", body=purchase)
    flush(api)
    results = call("placements.get_placement_results", "home")
    assert (results.lists, results.events["purchase"], results.value) == (1, 1, 9.5)
    assert call("items.get_item", "no/such").error.field == "item_id"
