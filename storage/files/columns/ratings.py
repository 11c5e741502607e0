"""Read a column of ratings."""

import polars as pl

from storage.files.columns.numbers import read_numbers
from storage.files.faults import Fault
from storage.files.formats.table import Table

# The ranges in which the usual scales lie, the narrowest first.
_USUAL_RANGES = ((-1, 1), (0, 5), (0, 10), (-10, 10), (0, 100))
# Ratings beyond such a range are strays if they are this rare. On a wider scale, most ratings would lie beyond it.
_RARE = 0.05
_RARE_IF_FAR = 0.25


def read_rating_column(
    table: Table, column: str, cells: pl.Series, decimal: str | None, scale: tuple[float, float] | None
) -> tuple[pl.Series, list[Fault]]:
    """Return each row's rating, and the faults of the rows whose rating is bad.

    Without `scale`, the ratings will decide the scale. A few that would widen it for all the others are then bad.
    """
    ratings, is_bad = read_numbers(table, column, cells, decimal)
    faults = [Fault(is_bad, "is not a number", "rating", column)]
    if scale:
        low, high = scale
        off_scale = ~ratings.is_between(low, high)
        faults.append(Fault(off_scale, f"is off the scale {low:g} to {high:g}", "rating", column))
        return ratings, faults

    others = _range_without_strays(ratings.filter(ratings.is_finite()))
    if others:
        low, high = others
        cause = f"is off the scale of the other ratings, {low:g} to {high:g}; if it is right, pass --scale LO HI"
        faults.append(Fault(~ratings.is_between(low, high), cause, "rating", column))
    return ratings, faults


def _range_without_strays(ratings: pl.Series) -> tuple[float, float] | None:
    """Return the lowest and the highest rating that is no stray, or None if there are no strays."""
    for low, high in _USUAL_RANGES:
        fits = ratings.is_between(low, high)
        if fits.all():
            return None
        usual = ratings.filter(fits)
        beyond = ratings.filter(~fits)
        share = len(beyond) / len(ratings)
        width = high - low
        are_far = not beyond.is_between(low - width, high + width).any()
        # In a short file nothing is rare, so a wide gap must show it, after enough ratings to suggest a scale.
        stand_apart = are_far and share <= _RARE_IF_FAR and usual.n_unique() > 2
        if share <= _RARE or stand_apart:
            return usual.to_frame("rating").select(low=pl.min("rating"), high=pl.max("rating")).row(0)
    return None
