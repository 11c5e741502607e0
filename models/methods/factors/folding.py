"""What the factor models share to serve a history: the profile of a user's vector, and a solver to find it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from models.core.data import Bools, Floats, Ints
from models.core.method import Explanation, Profile, Scores, top
from models.ranking.contributions import strongest_contributions


def solve(matrix: Floats, right: Floats) -> Floats:
    """Return matrix⁻¹·right, for a positive definite matrix."""
    # With np.linalg.solve, a `wrmf` or `biased-mf` list takes about 15% longer.
    _, solution, _ = lapack.dposv(matrix, right)
    return solution.astype(np.float32)


@dataclass
class FactorProfile(Profile):
    """Scores an item by the dot product of its vector with the user's."""

    vectors: Floats
    user: Floats
    sources: Ints  # the history items that the user's vector was made from
    # Returns what each source added to the user's vector, as sources × factors. Only explanations need it.
    contributions: Callable[[], Floats]

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.vectors @ self.user, eligible)

    def score(self, items: Ints) -> Scores:
        # A matrix product would round an item's score differently, depending on which other items are asked for.
        return Scores(np.einsum("ij,j->i", self._vectors_of(items), self.user))

    def explain(self, items: Ints) -> list[Explanation]:
        return strongest_contributions(self.sources, self._vectors_of(items) @ self.contributions().T)

    def _vectors_of(self, items: Ints) -> Floats:
        """Return the items' vectors, with zeros for an item added since training."""
        rows = self.vectors.take(items, axis=0, mode="clip")
        rows[items >= len(self.vectors)] = 0
        return rows
