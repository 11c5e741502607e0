"""The rule for rows that say the same thing twice: the newest wins, and of equally new ones the last received.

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
    keys = np.asarray(keys)
    order = np.lexsort((np.asarray(times), keys))  # by key, then by time; ties keep their order
    sorted_keys = keys[order]
    is_last_of_key = np.ones(len(order), bool)
    is_last_of_key[:-1] = sorted_keys[:-1] != sorted_keys[1:]
    return order[is_last_of_key]


def replaces(incoming_time: Any, stored_time: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition under which an incoming row wins over the stored one."""
    return sa.func.coalesce(incoming_time, UNDATED) >= sa.func.coalesce(stored_time, UNDATED)
