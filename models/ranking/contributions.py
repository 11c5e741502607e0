"""Pick the largest contributions to each item's score, which are its explanation."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation

Label = TypeVar("Label", bound=Hashable)

REASONS = 3  # the most history items, and the most attributes, that an explanation names


def strongest_labels(
    rows: Ints, columns: Ints, contributions: Floats, n_rows: int, label: Callable[[int], Label]
) -> list[tuple[Label, ...]]:
    """Return for each row the labels of its largest positive contributions, the largest first.

    The first three arguments are the entries of a sparse matrix with a row for each explained item. `label` names a
    column. Columns with the same label count as one reason.
    """
    positive = np.flatnonzero(contributions > 0)
    largest_first = positive[np.argsort(-contributions[positive], kind="stable")]
    found: list[list[Label]] = [[] for _ in range(n_rows)]
    for row, column in zip(rows[largest_first].tolist(), columns[largest_first].tolist(), strict=True):
        if len(found[row]) < REASONS:
            name = label(column)
            if name not in found[row]:
                found[row].append(name)
    return [tuple(labels) for labels in found]


def strongest_contributions(sources: Ints, contributions: Floats) -> list[Explanation]:
    """Explain each item by the history items that contribute the most. `contributions` is items × sources."""
    n_items = len(contributions)
    # Sources are distinct, so only each row's largest few can be named. That spares a loop over a long history.
    largest = np.argsort(-contributions, axis=1, kind="stable")[:, :REASONS]
    rows = np.repeat(np.arange(n_items), largest.shape[1])
    columns = largest.ravel()
    named = strongest_labels(rows, sources[columns], contributions[rows, columns], n_items, int)
    return [Explanation(items) for items in named]
