import os
import subprocess
import sys
from pathlib import Path

from tests.support import planted
from tests.support.clients import KEY

SPECIFICATION = Path(__file__).parents[3] / "openapi.yaml"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_get_no_5xx_and_no_reply_off_the_schema(api, serve, tmp_path):
    """Set FUZZ_EXAMPLES to a few hundred for a long run."""
    planted.load(api).train()
    server = serve("--no-worker")
    long_run_examples = os.environ.get("FUZZ_EXAMPLES")
    options = {
        "url": f"http://127.0.0.1:{server.port}",
        "header": f"Authorization: Bearer {KEY}",
        "checks": CHECKS,
        "seed": "0",
        "max-examples": long_run_examples or "5",
        "phases": "examples,coverage,fuzzing,stateful" if long_run_examples else "fuzzing",
        "suppress-health-check": "all",
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", SPECIFICATION]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
