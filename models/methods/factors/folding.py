"""A user's vector from their history, with the items' vectors held still."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from models.core.data import Bools, Floats, Ints
from models.core.method import Explanation, Profile, Scores, top
from models.ranking.contributions import strongest_contributions


def take(vectors: Floats, items: Ints) -> Floats:
    """The items' rows; zeros for an item added since training."""
    rows = vectors.take(items, axis=0, mode="clip")
    rows[items >= len(vectors)] = 0
    return rows


def solve(matrix: Floats, right: Floats) -> Floats:
    """matrix⁻¹·right for a positive definite matrix, without the overhead of SciPy's checks."""
    return lapack.dposv(matrix, right)[1].astype(np.float32)


@dataclass
class Folded(Profile):
    """score(i) = vectors[i]·user."""

    vectors: Floats
    user: Floats
    sources: Ints
    pulls: Callable[[], Floats]  # sources × factors: what each history item added to the user's vector

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.vectors @ self.user, eligible)

    def score(self, items: Ints) -> Scores:
        # A matrix product would round an item's score differently in different company.
        return Scores(np.einsum("ij,j->i", take(self.vectors, items), self.user))

    def explain(self, items: Ints) -> list[Explanation]:
        return strongest_contributions(self.sources, take(self.vectors, items) @ self.pulls().T)
