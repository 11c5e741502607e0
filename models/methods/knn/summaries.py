"""xStreams' content profile: a summary of the attributes of a user's likes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.core.data import Attributes, Dataset, Floats, Ints
from models.core.parts import Part
from models.core.requirements import need_attributes
from models.features.content import Axes, Content, fit_content
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import unit

MAX_CATEGORIES = 128
MAX_NUMBERS = 32


class Columns(Part):
    """Turns an item into a row: a flag for each category, a flag for each number that it has, then the numbers."""

    content: Content
    categories: Ints  # features of the content
    names: list[str]  # of the attributes that are numbers
    axes: Ints  # features that stand for vectors; each counts as a number

    @property
    def numbers(self) -> int:
        return len(self.names) + len(self.axes)

    def encode(self, things: Sequence[Attributes]) -> Floats:
        features = self.content.encode(things)
        given = np.array([[_number(thing.get(name)) for name in self.names] for thing in things], np.float32)
        along = features[:, self.axes].toarray()
        numbers = np.hstack([given.reshape(len(things), len(self.names)), np.where(along == 0, np.nan, along)])
        flags = features[:, self.categories].toarray() > 0
        return np.hstack([flags, ~np.isnan(numbers), np.nan_to_num(numbers)], dtype=np.float32)

    def summarise(self, rows: Floats) -> Floats:
        """The counts, then each number's minimum, maximum and mean, which are NaN where no row has it.

        `rows` is items × columns, or a stack of those.
        """
        flags = len(self.categories) + self.numbers
        counts, numbers = rows[..., :flags].sum(axis=-2), rows[..., flags:]
        given = np.where(rows[..., len(self.categories) : flags] > 0, numbers, np.nan)
        ends = (end.reduce(given, axis=-2, initial=np.nan) for end in (np.fmin, np.fmax))
        present = counts[..., len(self.categories) :]
        return np.concatenate([counts, *ends, numbers.sum(axis=-2) / np.where(present, present, np.nan)], axis=-1)


def _number(value: object) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return min(max(value, -1e15), 1e15) if is_number else np.nan  # type: ignore[call-overload]


class Summaries(Part):
    """Each column is scaled to the same spread over the users. Counts are not centred, so absence is no likeness."""

    columns: Columns
    items: ItemTable
    centres: Floats
    spreads: Floats
    users: Floats  # unit rows

    def of(self, liked: Ints) -> Floats:
        return _scaled(self.columns.summarise(self.items.take(liked)), self.centres, self.spreads)

    def of_each(self, liked: Ints) -> Floats:
        """The profile that each of these likes would make alone."""
        return _scaled(self.columns.summarise(self.items.take(liked)[:, None]), self.centres, self.spreads)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "Summaries":
        return replace(self, items=self.items.with_rows(items, self.columns.encode(attributes)))


def _scaled(summaries: Floats, centres: Floats, spreads: Floats) -> Floats:
    scaled = (summaries - centres) / spreads
    return unit(np.where(np.isnan(scaled), np.float32(0), scaled.clip(-1e6, 1e6)))


def fit_summaries(data: Dataset) -> Summaries:
    content = fit_content(data.item_attributes)
    need_attributes(content.width, "item")
    names = [name for name, length in content.measures if not length][:MAX_NUMBERS]
    vectors = [measure for measure in content.measures.values() if isinstance(measure, Axes)]
    axes = [vector.first + axis for vector in vectors for axis in range(vector.width)][: MAX_NUMBERS - len(names)]
    commonest = np.argsort(content.idf, kind="stable")[:MAX_CATEGORIES]
    columns = Columns(content, commonest, names, np.array(axes, np.int64))
    rows = columns.encode(data.item_attributes)
    active = np.unique(data.users[data.likes > 0])
    counts = len(commonest) + columns.numbers
    summaries = np.full((data.n_users, counts + 3 * columns.numbers), np.nan, np.float32)
    for user in active.tolist():
        summaries[user] = columns.summarise(rows[data.history(user).liked])
    known = np.maximum(np.count_nonzero(~np.isnan(summaries), axis=0), 1)
    centres = (np.nansum(summaries, axis=0, dtype=np.float64) / known).astype(np.float32)
    centres[:counts] = 0
    spreads = np.sqrt(np.nansum(np.square(summaries - centres), axis=0, dtype=np.float64) / known).astype(np.float32)
    spreads[spreads == 0] = 1
    return Summaries(columns, ItemTable.of(rows), centres, spreads, _scaled(summaries, centres, spreads))
