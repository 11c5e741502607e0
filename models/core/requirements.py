"""What methods need of the data, and what they say when it is missing."""

import numpy as np

from cascade_errors import MethodError
from models.core.data import Dataset


def rated_rows(data: Dataset) -> Dataset:
    """The rows that hold a rating."""
    if not data.has_ratings:
        raise MethodError("this method needs ratings, and the data has none; a like without a rating does not count")
    missing = np.isnan(data.ratings)
    return data.select(~missing) if missing.any() else data


def need_likes(data: Dataset) -> None:
    if not data.likes.any():
        raise MethodError(f"this method needs likes, and the data has none; a like is {data.scale.like:g} or more")


def need_times(data: Dataset) -> None:
    if not data.has_times:
        raise MethodError("this method needs timestamps, and the data has none")


def need_attributes(features: int, owners: str) -> None:
    if not features:
        raise MethodError(f"this method needs {owners} attributes, and the data has none that two {owners}s share")
