"""What tests need of the machine that they run on."""

import os
import socket
import time

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def require(found, program):
    """Return `found`. If it is false, the program is not installed: skip the test, or in CI fail it."""
    if not found:
        message = f"{program} is not installed, so its tests did not run"
        if os.environ.get("CI") == "true":
            pytest.fail(message)
        pytest.skip(message)
    return found


def eventually(check, seconds=120):
    """Call `check` until it returns a true value, and return that. Fail after `seconds`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
