"""Tie a job's writes to its claim, so that a job that was cancelled or given to another worker stores nothing.

Call these last in a transaction. They lock the job's row until the commit, which holds up its heartbeat.
"""

from typing import Any

from storage.operations import jobs
from storage.values import timestamps


class ClaimEndedError(Exception):
    """The job was cancelled, or given to another worker."""


def confirm(connection: Any, claim: jobs.Claim, **values: object) -> None:
    """Set these columns of the job. Raises ClaimEndedError, which undoes the transaction, if the claim has ended."""
    if not jobs.update(connection, claim, heartbeat_at=timestamps.now(), **values):
        raise ClaimEndedError


def succeed(connection: Any, claim: jobs.Claim, result: dict[str, Any]) -> None:
    """Record the job's success in the transaction that stores its work, so that both happen or neither does."""
    confirm(connection, claim, status="succeeded", progress=1, stage=None, result=result, finished_at=timestamps.now())
