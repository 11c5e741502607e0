"""Which attributes one person judges similarity by. After MUSIPER (Lampropoulos and Tsihrintzis, 2015).

For each subset of the attributes, the person's reports are fitted by one radial unit, similarity = base +
height·exp(−gamma·d^power), where d² is the mean squared distance in the subset. The best fit wins.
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
_SHAPES = np.array(list(product([0.25, 0.5, 1, 2, 4, 8, 16], [1, 2])))  # gamma and power
_MAX_PAIRED = 12


class PersonalMetric(NamedTuple):
    subset: tuple[AttributeEmbedding, ...]
    gamma: float
    power: float
    base: float
    height: float

    @property
    def names(self) -> list[str]:
        return [embedding.name for embedding in self.subset]

    def similarities(self, item: int, count: int) -> Floats:
        """With each of the first `count` items."""
        distances = np.add.reduce([embedding.distances_from(item, count) for embedding in self.subset])
        return self.base + self.height * np.exp(
            -self.gamma * (distances.clip(0) / len(self.subset)) ** (self.power / 2)
        )


def subsets(names: Sequence[str]) -> list[tuple[int, ...]]:
    """Each attribute, each family (`timbre.mean` with `timbre.spread`), each two families, and all; small first."""
    families = defaultdict(list)
    for at, name in enumerate(names):
        families[re.split("[._]", name)[0]].append(at)
    pairs = combinations(families.values(), 2) if len(families) <= _MAX_PAIRED else ()
    found = [*([at] for at in range(len(names))), *families.values(), *(a + b for a, b in pairs), range(len(names))]
    return sorted({tuple(sorted(subset)) for subset in found}, key=lambda subset: (len(subset), subset))


def fit_personal_metric(
    embeddings: Sequence[AttributeEmbedding], first: Ints, second: Ints, reported: Floats
) -> PersonalMetric | None:
    """None where the reports are too few, all alike, or fall with no subset's distance."""
    if len(reported) < MIN_REPORTS or not embeddings:
        return None
    distances = np.array([embedding.distances(first, second) for embedding in embeddings], float)
    choices = subsets([embedding.name for embedding in embeddings])
    means = np.array([distances[list(subset)].mean(axis=0) for subset in choices])
    units = np.exp(-_SHAPES[:, :1] * means[:, None] ** (_SHAPES[:, 1:] / 2))  # subsets × shapes × reports
    centred = units - units.mean(axis=2, keepdims=True)
    covariances = centred @ (reported - reported.mean())
    heights = covariances.clip(0) / (np.square(centred).sum(axis=2) + 1e-3)
    explained = heights * covariances
    subset, shape = np.unravel_index(np.argmax(explained), explained.shape)
    if explained[subset, shape] < 1e-9:
        return None
    height = float(heights[subset, shape])
    base = float(reported.mean() - height * units[subset, shape].mean())
    gamma, power = _SHAPES[shape].tolist()
    return PersonalMetric(tuple(embeddings[at] for at in choices[subset]), gamma, power, base, height)
