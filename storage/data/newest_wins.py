"""The rule for ratings of the same pair: the newest wins, and of equally new ones the last received.

A row without a timestamp is older than any that has one. Requests, files and unstored histories all go through
`winners`. A winner then meets the stored row inside the database, under its lock, which is what `replaces` is for.
"""

from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import ArrayLike, NDArray

from storage.values import timestamps

UNDATED = timestamps.EARLIEST - 1


def winners(keys: ArrayLike, times: ArrayLike) -> NDArray[np.intp]:
    """Return the position of the winning row for each key, in the order of the keys.

    Rows are given in the order in which they were received, with `UNDATED` for a missing time.
    """
    times = np.asarray(times, np.int64)
    distinct_keys, groups = np.unique(np.asarray(keys), return_inverse=True)

    newest_time = np.full(len(distinct_keys), UNDATED)
    np.maximum.at(newest_time, groups, times)
    newest_rows = np.flatnonzero(times == newest_time[groups])

    last_received = np.zeros(len(distinct_keys), np.intp)
    np.maximum.at(last_received, groups[newest_rows], newest_rows)
    return last_received


def dated(time: Any) -> sa.ColumnElement[Any]:
    """Return a stored time with NULL in place of UNDATED."""
    return sa.func.nullif(time, UNDATED, type_=sa.BigInteger)


def replaces(incoming_time: Any, stored_time: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition under which an incoming row wins over the stored one."""
    return sa.func.coalesce(incoming_time, UNDATED) >= sa.func.coalesce(stored_time, UNDATED)
