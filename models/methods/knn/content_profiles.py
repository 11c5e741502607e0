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


class ProfileEncoder(Part):
    """Turns an item into a row: a flag for each category, a flag for each number that it has, then the numbers."""

    content: Content
    categories: Ints  # features of the content
    names: list[str]  # of the attributes that are numbers
    axes: Ints  # features that stand for vectors; each counts as a number

    @property
    def n_numbers(self) -> int:
        return len(self.names) + len(self.axes)

    @property
    def n_flags(self) -> int:
        return len(self.categories) + self.n_numbers

    def encode(self, items: Sequence[Attributes]) -> Floats:
        """Return a row for each item."""
        features = self.content.encode(items)
        has_category = features[:, self.categories].toarray() > 0
        plain = np.array([[_number(item.get(name)) for name in self.names] for item in items], np.float32)
        plain = plain.reshape(len(items), len(self.names))
        along_axes = features[:, self.axes].toarray()
        along_axes = np.where(along_axes == 0, np.nan, along_axes)
        numbers = np.hstack([plain, along_axes])
        return np.hstack([has_category, ~np.isnan(numbers), np.nan_to_num(numbers)], dtype=np.float32)

    def summarise(self, rows: Floats) -> Floats:
        """Return each flag's count, then each number's minimum, maximum and mean, which are NaN where no row has it.

        `rows` is items × columns, or a stack of those.
        """
        flags = rows[..., : self.n_flags]
        numbers = rows[..., self.n_flags :]
        has_number = flags[..., len(self.categories) :]
        given = np.where(has_number > 0, numbers, np.nan)
        minimums = np.fmin.reduce(given, axis=-2, initial=np.nan)
        maximums = np.fmax.reduce(given, axis=-2, initial=np.nan)
        n_given = has_number.sum(axis=-2)
        means = numbers.sum(axis=-2) / np.where(n_given, n_given, np.nan)
        return np.concatenate([flags.sum(axis=-2), minimums, maximums, means], axis=-1)


def _number(value: object) -> float:
    """Return the value within bounds that keep its square finite, or NaN if it is no number."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return np.nan
    return min(max(value, -1e15), 1e15)


class ContentProfiles(Part):
    """Every user's content profile as a unit vector, and the means to make one from any likes.

    Each column is scaled alike over the users. Counts are not centred, so two users are not similar for what both lack.
    """

    encoder: ProfileEncoder
    items: ItemTable
    centres: Floats
    scales: Floats
    users: Floats

    def of(self, liked: Ints) -> Floats:
        """Return the profile of these likes."""
        summary = self.encoder.summarise(self.items.take(liked))
        return _normalised(summary, self.centres, self.scales)

    def of_each(self, liked: Ints) -> Floats:
        """Return the profile that each of these likes would make alone."""
        summaries = self.encoder.summarise(self.items.take(liked)[:, None])
        return _normalised(summaries, self.centres, self.scales)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "ContentProfiles":
        return replace(self, items=self.items.with_rows(items, self.encoder.encode(attributes)))


def _normalised(summaries: Floats, centres: Floats, scales: Floats) -> Floats:
    scaled = (summaries - centres) / scales
    finite = np.where(np.isnan(scaled), np.float32(0), scaled.clip(-1e6, 1e6))
    return unit(finite)


def fit_content_profiles(data: Dataset) -> ContentProfiles:
    """Summarise every user's likes, and learn the scale of each column."""
    encoder = _fit_encoder(data.item_attributes)
    rows = encoder.encode(data.item_attributes)
    summaries = np.full((data.n_users, encoder.n_flags + 3 * encoder.n_numbers), np.nan, np.float32)
    for user in np.unique(data.users[data.likes > 0]).tolist():
        summaries[user] = encoder.summarise(rows[data.history(user).liked])

    n_known = np.maximum(np.count_nonzero(~np.isnan(summaries), axis=0), 1)
    totals = np.nansum(summaries, axis=0, dtype=np.float64)
    centres = (totals / n_known).astype(np.float32)
    centres[: encoder.n_flags] = 0
    squares = np.nansum(np.square(summaries - centres), axis=0, dtype=np.float64)
    scales = np.sqrt(squares / n_known).astype(np.float32)
    scales[scales == 0] = 1
    return ContentProfiles(encoder, ItemTable.of(rows), centres, scales, _normalised(summaries, centres, scales))


def _fit_encoder(items: Sequence[Attributes]) -> ProfileEncoder:
    content = fit_content(items)
    need_attributes(content.width, "item")
    commonest = np.argsort(content.idf, kind="stable")[:MAX_CATEGORIES]
    names = [name for name, length in content.measures if not length][:MAX_NUMBERS]
    axes: list[int] = []
    for measure in content.measures.values():
        if isinstance(measure, Axes):
            axes.extend(range(measure.first, measure.first + measure.width))
    room = MAX_NUMBERS - len(names)
    return ProfileEncoder(content, commonest, names, np.array(axes[:room], np.int64))
