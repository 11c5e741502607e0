"""Compare candidates with a history in taste space: the SVM's score, the nearest like, and the dislike penalty."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats
from models.methods.cascade.signals.weighted_history import WeightedHistory
from models.numerics.kernels import brief_kernel
from models.numerics.svm import Boundary, rbf_of_cosines

# This is fixed, not learned: people rate much that they dislike, so the data would say to show them more of it.
MAX_DISLIKE_PENALTY = 2.0


class Closeness(NamedTuple):
    """How close each candidate is to the history."""

    svm_scores: Floats  # log(the SVM's density at the candidate / at its boundary), so 0 on the boundary
    nearest_like: Floats  # the highest cosine with a like
    penalties: Floats  # for lying near dislikes; subtracted from the ranker's score


def measure_closeness(history: WeightedHistory, cosines: Floats, svm: Boundary, gamma: float) -> Closeness:
    """Return the closeness of the candidates. `cosines` is history rows × candidates."""
    penalties = _dislike_penalties(cosines, history.dislikes)
    if not len(history.liked_rows):
        return Closeness(np.zeros_like(penalties), np.zeros_like(penalties), penalties)
    like_cosines = cosines[history.liked_rows]
    densities = svm.weights @ rbf_of_cosines(like_cosines, gamma)
    return Closeness(np.log(densities / svm.level), like_cosines.max(axis=0), penalties)


@brief_kernel
def _dislike_penalties(cosines: Floats, dislikes: Floats) -> Floats:
    """Return MAX_DISLIKE_PENALTY times the disliked share of the history around each candidate."""
    n_candidates = cosines.shape[1]
    penalties = np.zeros(n_candidates, np.float32)
    if not dislikes.any():
        return penalties
    total_nearness = np.full(n_candidates, 0.25, np.float32)  # so that a distant dislike alone counts for little
    for row in range(len(dislikes)):
        row_penalty = np.float32(MAX_DISLIKE_PENALTY) * dislikes[row]
        for candidate in range(n_candidates):
            cosine = cosines[row, candidate]
            nearness = cosine**4 if cosine > 0 else np.float32(0)
            total_nearness[candidate] += nearness
            penalties[candidate] += row_penalty * nearness
    return penalties / total_nearness
