"""How long work tells its caller the share that is done, and the stage that it is at."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def no_progress(share: float, stage: str) -> None:
    """The callback of a caller that shows no progress."""
