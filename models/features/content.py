"""Content features from free attributes: TF-IDF for text and tags, soft bins for numbers, main axes for vectors."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from models.numerics.linear_algebra import unit

MAX_TERMS = 30_000
MAX_MEASURES = 500  # attributes that are numbers or vectors
BINS = 12
AXES = 32
_HUGE = 1e30
_WORD = re.compile(r"\w\w+")


class Bins(Part):
    """A number is shared between the two quantiles around it."""

    first: int  # the first of its features
    knots: Floats

    @property
    def width(self) -> int:
        return len(self.knots)

    def encode(self, numbers: Sequence[float]) -> tuple[Ints, Floats]:
        position = np.interp(numbers, self.knots, np.arange(self.width))
        below = np.minimum(position.astype(np.int64), self.width - 2)
        share = position - below
        return self.first + np.column_stack([below, below + 1]), unit(np.column_stack([1 - share, share]))


class Axes(Part):
    """A vector is centred, and turned onto its principal axes."""

    first: int
    centre: Floats
    axes: Floats

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def encode(self, vectors: Sequence[Sequence[float]]) -> tuple[Ints, Floats]:
        values = unit((_matrix(vectors) - self.centre) @ self.axes)
        return np.broadcast_to(self.first + np.arange(self.width), values.shape), values


class Content(Part):
    """Turns attributes into features. The terms come first, in the order of their hashes."""

    hashes: Ints
    idf: Floats
    labels: Ints  # each term's [name, spelling] as JSON, end to end
    label_starts: Ints
    measures: dict[tuple[str, int], Bins | Axes]  # by name and length; a number has length 0

    @property
    def width(self) -> int:
        return len(self.hashes) + sum(measure.width for measure in self.measures.values())

    def encode(self, things: Sequence[Attributes]) -> csr_array:
        """Things × features. Each attribute weighs the same, and each row has unit length or is empty."""
        terms, measured = _collect(things)
        pieces: list[tuple[Any, Any, Any]] = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        if len(self.hashes):
            pieces += [self._encode_terms(name, *found) for name, found in terms.items()]
        for key in measured.keys() & self.measures.keys():
            owners, given = measured[key]
            columns, values = self.measures[key].encode(given)
            pieces.append((np.repeat(owners, values.shape[1]), columns.ravel(), values.ravel()))
        rows, columns, values = map(np.concatenate, zip(*pieces, strict=True))
        features = csr_array((values, (rows, columns)), shape=(len(things), self.width))
        features.eliminate_zeros()
        features.data = _unit_groups(np.repeat(np.arange(len(things)), np.diff(features.indptr)), features.data)
        return features.astype(np.float32)

    def _encode_terms(self, name: str, owners: list[int], terms: list[Any]) -> tuple[Any, Any, Any]:
        known = {term: _hash(name, term) for term in set(terms)}
        hashes = np.array([known[term] for term in terms], np.int64)
        columns = np.searchsorted(self.hashes, hashes) % len(self.hashes)
        found = self.hashes[columns] == hashes
        rows, columns = np.array(owners)[found], columns[found]
        return rows, columns, _unit_groups(rows, self.idf[columns])

    def label(self, feature: int) -> tuple[str, Any]:
        """The attribute's name, and the word, tag or category. A number or a vector counts whole: its value is None."""
        if feature < len(self.hashes):
            name, term = json.loads(self.labels[self.label_starts[feature] : self.label_starts[feature + 1]].tobytes())
            return name, term
        return next(name for (name, _), m in self.measures.items() if m.first <= feature < m.first + m.width), None


def fit_content(things: Sequence[Attributes]) -> Content:
    """Learn the features that at least two things share."""
    terms, measured = _collect(things)
    counts: Counter[int] = Counter()
    labels: dict[int, tuple[str, Any]] = {}
    for name, (_, found) in terms.items():
        for term, count in Counter(found).most_common():
            key = _hash(name, term)
            counts[key] += count
            labels.setdefault(key, (name, term))
    common = sorted((key for key in counts if counts[key] >= 2), key=lambda key: (-counts[key], key))
    hashes = sorted(common[:MAX_TERMS])
    idf = 1 + np.log((1 + len(things)) / (1 + np.array([counts[key] for key in hashes], np.float32)))
    texts = [json.dumps(labels[key]).encode() for key in hashes]
    measures: dict[tuple[str, int], Bins | Axes] = {}
    first = len(hashes)
    for name, length in sorted(measured, key=lambda key: (-len(measured[key][0]), key))[:MAX_MEASURES]:
        measure = (_fit_axes if length else _fit_bins)(first, measured[name, length][1])
        if measure:
            measures[name, length] = measure
            first += measure.width
    label_starts = np.cumsum([0, *map(len, texts)])
    return Content(
        np.array(hashes, np.int64), idf, np.frombuffer(b"".join(texts), np.uint8).copy(), label_starts, measures
    )


def _fit_bins(first: int, numbers: list[float]) -> Bins | None:
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, BINS + 1), method="nearest"))
    return Bins(first, knots) if len(knots) > 1 else None


def _fit_axes(first: int, vectors: list[list[float]]) -> Axes | None:
    sample = _matrix(vectors[:: 1 + len(vectors) // 2000])
    centre = sample.mean(axis=0)
    _, spreads, axes = np.linalg.svd(sample - centre, full_matrices=False)
    if spreads[0] < _HUGE**-1:
        return None
    return Axes(first, centre, axes[:AXES].T / spreads[0] * np.sqrt(len(sample)))


Found = tuple[list[int], list[Any]]  # which things, and what each had


def _collect(things: Sequence[Attributes]) -> tuple[dict[str, Found], dict[tuple[str, int], Found]]:
    """The terms by attribute name, and the numbers and vectors by name and length."""
    terms: dict[str, Found] = defaultdict(lambda: ([], []))
    measured: dict[tuple[str, int], Found] = defaultdict(lambda: ([], []))
    found: list[Any]
    for owner, attributes in enumerate(things):
        for name, value in attributes.items():
            if _is_number(value):
                target, found = measured[name, 0], [float(min(max(value, -_HUGE), _HUGE))]
            elif isinstance(value, list | tuple) and value and all(map(_is_number, value)):
                target, found = measured[name, len(value)], [value]
            elif found := list(dict.fromkeys(_terms(value))):
                target = terms[name]
            else:
                continue
            target[0].extend([owner] * len(found))
            target[1].extend(found)
    return dict(sorted(terms.items())), measured


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool) and value == value


def _terms(value: Any) -> Iterator[Any]:
    """Text may be a category or a sentence, so it counts both whole and word by word."""
    if isinstance(value, list | tuple):
        yield from (tag for tag in value if isinstance(tag, str) and tag)
    elif isinstance(value, bool):
        yield value
    elif isinstance(value, str) and value:
        yield value
        yield from _WORD.findall(value)


def _hash(name: str, term: Any) -> int:
    text = f"{name}\0{term}".casefold().encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)


def _matrix(vectors: Sequence[Sequence[float]]) -> Floats:
    return np.clip(np.array(vectors, np.float64), -_HUGE, _HUGE)


def _unit_groups(groups: Ints, values: Floats) -> Floats:
    return values / np.sqrt(np.bincount(groups, values**2))[groups]
