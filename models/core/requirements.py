"""Checks that the data has what a method needs. Each raises a MethodError that says what is missing."""

import numpy as np

from cascade_errors import MethodError
from models.core.data import Dataset


def rated_rows(data: Dataset) -> Dataset:
    """Return the rows that hold a rating, and require that there are some."""
    if not data.has_ratings:
        raise MethodError("this method needs ratings, and the data has none; a like without a rating does not count")
    missing = np.isnan(data.ratings)
    return data.select(~missing) if missing.any() else data


def need_likes(data: Dataset) -> None:
    """Require at least one like."""
    if not data.likes.any():
        raise MethodError(f"this method needs likes, and the data has none; a like is {data.scale.like:g} or more")


def need_times(data: Dataset) -> None:
    """Require at least one timestamp."""
    if not data.has_times:
        raise MethodError("this method needs timestamps, and the data has none")


def need_attributes(features: int, owners: str) -> None:
    """Require that the attributes gave at least one feature. `owners` is "user" or "item"."""
    if not features:
        raise MethodError(f"this method needs {owners} attributes, and the data has none that two {owners}s share")
