"""The shapes that an attribute's value can have, and the steps that every encoding of attributes shares."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Floats

# A value's shape is one of these two, or else the length of its vector.
TERMS = -1  # text, a boolean or a list of tags
NUMBER = 0

HUGE = 1e30  # numbers are clipped to this size, so that their squares stay finite
_SAMPLE_SIZE = 2000
_WORD = re.compile(r"\w\w+")

Term = str | bool  # a word, a tag or a category


def shape_of(value: Any) -> int | None:
    """Return TERMS, NUMBER, the length of a vector, or None for a missing value."""
    if isinstance(value, str | bool):
        return TERMS
    if _is_number(value):
        return NUMBER
    if isinstance(value, list | tuple) and value:
        return len(value) if all(map(_is_number, value)) else TERMS
    return None


def _is_number(value: Any) -> bool:
    if isinstance(value, bool):
        return False
    return isinstance(value, int | float | np.number) and value == value  # NaN is not equal to itself


def terms_of(value: Any) -> list[Term]:
    """Return the distinct terms of a value whose shape is TERMS.

    Text may be a category or a sentence, so it counts both whole and word by word.
    """
    if isinstance(value, bool):
        return [value]
    terms = [value, *_WORD.findall(value)] if isinstance(value, str) else value
    return list(dict.fromkeys(term for term in terms if isinstance(term, str) and term))


def clipped(values: Sequence[Any]) -> Floats:
    """Return numbers, or vectors of one length, as an array within ±HUGE."""
    return np.array(values, np.float64).clip(-HUGE, HUGE)


def even_sample(values: Sequence[Any]) -> Floats:
    """Return up to 2,000 evenly spaced ones of these numbers or vectors, clipped."""
    step = 1 + len(values) // _SAMPLE_SIZE
    return clipped(values[::step])


class PrincipalAxes(NamedTuple):
    """The directions in which some vectors vary the most, the strongest first."""

    centre: Floats
    axes: Floats  # a unit vector in each column
    deviations: Floats  # the standard deviation along each axis


def principal_axes(vectors: Sequence[Sequence[float]], count: int) -> PrincipalAxes:
    """Return up to `count` principal axes of a sample of these vectors."""
    sample = even_sample(vectors)
    centre = sample.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(sample - centre, full_matrices=False)
    deviations = singular_values / np.sqrt(len(sample))
    return PrincipalAxes(centre, axes[:count].T, deviations[:count])
