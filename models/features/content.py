"""Turn the attributes of items or users into sparse feature vectors.

Text and tags become TF-IDF terms, a number is shared between two bins, and a vector is projected on its principal axes.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from models.features.attribute_values import HUGE, NUMBER, TERMS, Term, clipped, principal_axes, shape_of, terms_of
from models.numerics.linear_algebra import unit

MAX_TERMS = 30_000
MAX_MEASURES = 500  # a measure is an attribute whose values are numbers or vectors
BINS = 12
AXES = 32


class Bins(Part):
    """Encodes a number as weights on the two quantiles around it."""

    first: int  # the index of its first feature
    knots: Floats  # the quantiles, ascending

    @property
    def width(self) -> int:
        return len(self.knots)

    def encode(self, numbers: Sequence[float]) -> tuple[Ints, Floats]:
        """Return the features' indexes and values, with a row for each number."""
        position = np.interp(clipped(numbers), self.knots, np.arange(self.width))
        below = np.minimum(position.astype(np.int64), self.width - 2)
        share_above = position - below
        columns = self.first + np.column_stack([below, below + 1])
        values = unit(np.column_stack([1 - share_above, share_above]))
        return columns, values


class Axes(Part):
    """Encodes a vector as its direction from the centre, along the principal axes."""

    first: int  # the index of its first feature
    centre: Floats
    axes: Floats

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def encode(self, vectors: Sequence[Sequence[float]]) -> tuple[Ints, Floats]:
        """Return the features' indexes and values, with a row for each vector."""
        centred = clipped(vectors) - self.centre
        values = unit(centred @ self.axes)
        columns = np.broadcast_to(self.first + np.arange(self.width), values.shape)
        return columns, values


@dataclass
class _Occurrences:
    """The values of one attribute, and the row (the item or user) that has each. Each term is a value of its own."""

    rows: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)

    def add(self, row: int, values: list[Any]) -> None:
        self.rows += [row] * len(values)
        self.values += values


class _Cells(NamedTuple):
    """Some entries of the feature matrix."""

    rows: Ints
    columns: Ints
    values: Floats


_NO_CELLS = _Cells(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


class Content(Part):
    """A fitted encoder from attributes to features. The terms come first, in the order of their hashes."""

    hashes: Ints  # of each term with its attribute's name, ascending
    idf: Floats
    labels: Ints  # the bytes of each term's [name, spelling] as JSON, end to end
    label_starts: Ints
    measures: dict[tuple[str, int], Bins | Axes]  # by name and shape

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.hashes) + sum(measure.width for measure in self.measures.values())

    def encode(self, things: Sequence[Attributes]) -> csr_array:
        """Return a row of features for each item or user.

        Each attribute weighs the same. A row has unit length, or is empty if none of its attributes is known.
        """
        terms, measured = _collect(things)
        cells = [_NO_CELLS]
        if len(self.hashes):
            cells += [self._term_cells(name, found) for name, found in terms.items()]
        cells += [_measure_cells(self.measures[key], found) for key, found in measured.items() if key in self.measures]
        rows, columns, values = map(np.concatenate, zip(*cells, strict=True))

        features = csr_array((values, (rows, columns)), shape=(len(things), self.width))
        features.eliminate_zeros()
        entry_rows = np.repeat(np.arange(len(things)), np.diff(features.indptr))
        features.data = _unit_rows(entry_rows, features.data)
        return features.astype(np.float32)

    def _term_cells(self, name: str, found: _Occurrences) -> _Cells:
        """Return the TF-IDF entries of one attribute. Terms that the fit did not keep are left out."""
        hash_of = {term: _hash(name, term) for term in set(found.values)}
        hashes = np.array([hash_of[term] for term in found.values], np.int64)
        nearest = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        known = self.hashes[nearest] == hashes
        rows = np.array(found.rows, np.int64)[known]
        columns = nearest[known]
        return _Cells(rows, columns, _unit_rows(rows, self.idf[columns]))

    def label(self, feature: int) -> tuple[str, Any]:
        """Return a feature's attribute name, and its word, tag or category. For a number or a vector that is None."""
        if feature < len(self.hashes):
            start, end = self.label_starts[feature : feature + 2]
            name, term = json.loads(self.labels[start:end].tobytes())
            return name, term
        for (name, _), measure in self.measures.items():
            if measure.first <= feature < measure.first + measure.width:
                return name, None
        raise IndexError(feature)


def fit_content(things: Sequence[Attributes]) -> Content:
    """Learn an encoder from the attributes of items or users. It keeps the features that at least two share."""
    terms, measured = _collect(things)
    counts, labels = _count_terms(terms)
    shared = [key for key, count in counts.items() if count >= 2]
    commonest = sorted(shared, key=lambda key: (-counts[key], key))[:MAX_TERMS]
    hashes = sorted(commonest)
    frequencies = np.array([counts[key] for key in hashes], np.float32)
    texts = [json.dumps(labels[key]).encode() for key in hashes]
    return Content(
        hashes=np.array(hashes, np.int64),
        idf=1 + np.log((1 + len(things)) / (1 + frequencies)),
        labels=np.frombuffer(b"".join(texts), np.uint8).copy(),
        label_starts=np.cumsum([0, *map(len, texts)]),
        measures=_fit_measures(measured, first=len(hashes)),
    )


def _count_terms(terms: dict[str, _Occurrences]) -> tuple[Counter[int], dict[int, tuple[str, Term]]]:
    """Return, by hash, how often each term occurs, and its attribute's name with its commonest spelling."""
    counts: Counter[int] = Counter()
    labels: dict[int, tuple[str, Term]] = {}
    for name, found in terms.items():
        for term, count in Counter(found.values).most_common():
            key = _hash(name, term)
            counts[key] += count
            labels.setdefault(key, (name, term))
    return counts, labels


def _fit_measures(measured: dict[tuple[str, int], _Occurrences], first: int) -> dict[tuple[str, int], Bins | Axes]:
    """Return an encoder for each of the commonest measures whose values vary. Their features start at `first`."""
    commonest = sorted(measured, key=lambda key: (-len(measured[key].rows), key))[:MAX_MEASURES]
    measures: dict[tuple[str, int], Bins | Axes] = {}
    for name, shape in commonest:
        values = measured[name, shape].values
        measure = _fit_bins(first, values) if shape == NUMBER else _fit_axes(first, values)
        if measure is not None:
            measures[name, shape] = measure
            first += measure.width
    return measures


def _fit_bins(first: int, numbers: list[float]) -> Bins | None:
    quantiles = np.quantile(clipped(numbers), np.linspace(0, 1, BINS + 1), method="nearest")
    knots = np.unique(quantiles)
    return Bins(first, knots) if len(knots) > 1 else None


def _fit_axes(first: int, vectors: list[list[float]]) -> Axes | None:
    centre, axes, deviations = principal_axes(vectors, AXES)
    if deviations[0] < 1 / HUGE:
        return None
    return Axes(first, centre, axes / deviations[0])


def _collect(things: Sequence[Attributes]) -> tuple[dict[str, _Occurrences], dict[tuple[str, int], _Occurrences]]:
    """Return the terms by attribute name, and the numbers and vectors by name and shape."""
    terms: dict[str, _Occurrences] = defaultdict(_Occurrences)
    measured: dict[tuple[str, int], _Occurrences] = defaultdict(_Occurrences)
    for row, attributes in enumerate(things):
        for name, value in attributes.items():
            shape = shape_of(value)
            if shape == TERMS:
                terms[name].add(row, terms_of(value))
            elif shape is not None:
                measured[name, shape].add(row, [value])
    return dict(sorted(terms.items())), measured


def _measure_cells(measure: Bins | Axes, found: _Occurrences) -> _Cells:
    columns, values = measure.encode(found.values)
    rows = np.repeat(found.rows, values.shape[1])
    return _Cells(rows, columns.ravel(), values.ravel())


def _hash(name: str, term: Term) -> int:
    """Return a 64-bit hash of a term in an attribute. It ignores case, and is the same in every process."""
    text = f"{name}\0{term}".casefold().encode(errors="replace")
    digest = hashlib.blake2b(text, digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _unit_rows(rows: Ints, values: Floats) -> Floats:
    """Scale sparse entries so that those of each row have unit length together."""
    lengths = np.sqrt(np.bincount(rows, values**2))
    return values / lengths[rows]
