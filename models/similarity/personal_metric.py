"""Learn which attributes one user judges similarity by. After MUSIPER (Lampropoulos and Tsihrintzis, 2015).

A report is the user's own estimate of how similar two items are. For each subset of the attributes, the reports are
fitted by one radial basis function, and the best fit wins:

    similarity = base + height·exp(−gamma·d^power), where d² is the mean squared distance in the subset
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from models.core.data import Floats, Ints
from models.similarity.attribute_embeddings import AttributeEmbedding

MIN_REPORTS = 4
_CURVES = list(product([0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0], [1.0, 2.0]))  # each gamma and power to try
_MAX_PAIRED = 12  # with more families of attributes than this, their pairs are not tried


class PersonalMetric(NamedTuple):
    """One user's measure of similarity: the attributes that count, and the curve from distance to similarity."""

    subset: tuple[AttributeEmbedding, ...]
    gamma: float
    power: float
    base: float
    height: float

    @property
    def names(self) -> list[str]:
        """The names of the attributes that count."""
        return [embedding.name for embedding in self.subset]

    def similarities(self, item: int, count: int) -> Floats:
        """Return the item's similarity with each of the first `count` items."""
        total = np.add.reduce([embedding.distances_from(item, count) for embedding in self.subset])
        mean = total.clip(0) / len(self.subset)  # rounding can leave a distance just under zero
        return self.base + self.height * _radial(mean, self.gamma, self.power)


def subsets(names: Sequence[str]) -> list[tuple[int, ...]]:
    """Return the subsets of the attributes to try, as indexes into `names`, the smallest first.

    They are each attribute, each family, each two families, and all. A family shares the start of its names, as
    `timbre.mean` and `timbre.variance` do.
    """
    families = defaultdict(list)
    for index, name in enumerate(names):
        prefix = re.split("[._]", name)[0]
        families[prefix].append(index)
    found = [[index] for index in range(len(names))]
    found += families.values()
    if len(families) <= _MAX_PAIRED:
        found += [one + other for one, other in combinations(families.values(), 2)]
    found.append(list(range(len(names))))
    distinct = {tuple(sorted(subset)) for subset in found}
    return sorted(distinct, key=lambda subset: (len(subset), subset))


def fit_personal_metric(
    embeddings: Sequence[AttributeEmbedding], first: Ints, second: Ints, reported: Floats
) -> PersonalMetric | None:
    """Fit a metric to the similarities that a user reported for the pairs of items in `first` and `second`.

    Return None if the reports are too few or all alike, or if in no subset they fall as the distance grows.
    """
    if len(reported) < MIN_REPORTS or not embeddings:
        return None
    distances = np.array([embedding.distances(first, second) for embedding in embeddings], float)
    choices = subsets([embedding.name for embedding in embeddings])
    mean_distances = np.array([distances[list(subset)].mean(axis=0) for subset in choices])

    # Regress the reports on each curve of each subset. `responses` is subsets × curves × reports.
    responses = np.stack([_radial(mean_distances, gamma, power) for gamma, power in _CURVES], axis=1)
    centred = responses - responses.mean(axis=2, keepdims=True)
    covariances = centred @ (reported - reported.mean())
    variances = np.square(centred).sum(axis=2) + 1e-3
    heights = covariances.clip(0) / variances
    explained = heights * covariances

    subset, curve = np.unravel_index(np.argmax(explained), explained.shape)
    if explained[subset, curve] < 1e-9:
        return None
    chosen = tuple(embeddings[index] for index in choices[subset])
    gamma, power = _CURVES[curve]
    height = float(heights[subset, curve])
    base = float(reported.mean() - height * responses[subset, curve].mean())
    return PersonalMetric(chosen, gamma, power, base, height)


def _radial(squared_distances: Floats, gamma: float, power: float) -> Floats:
    """Return exp(−gamma·d^power)."""
    return np.exp(-gamma * squared_distances ** (power / 2))
