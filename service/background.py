"""Repeat a step on a background thread, for as long as the process lives."""

import logging
import threading
import time
from collections.abc import Callable

from cascade_errors import CascadeError

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAILURE = 2  # seconds, so that an outage of the database does not flood the log


def repeat(step: Callable[[], None], pause_seconds: float, failure_message: str) -> None:
    """Start a thread that calls `step` over and over, with a pause between calls. A failed call is only logged."""

    def loop() -> None:
        while True:
            try:
                step()
            except CascadeError as error:
                log.warning("%s: %s", failure_message, error)
                time.sleep(_PAUSE_AFTER_FAILURE)
            except Exception as error:
                log.exception("%s: %s", failure_message, error)
                time.sleep(_PAUSE_AFTER_FAILURE)
            time.sleep(pause_seconds)

    threading.Thread(target=loop, daemon=True).start()
