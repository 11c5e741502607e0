"""What follows from the cosines between a history and the candidates: the SVM's verdict, and the dislikes' penalty."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats, Ints
from models.numerics.kernels import brief_kernel, kernel

AVERSION = 2.0


class Closeness(NamedTuple):
    """One value for each candidate."""

    fit: Floats  # log(the SVM's density there / at its boundary)
    nearest: Floats  # the highest cosine with a like
    # AVERSION times the disliked share of the history around it. This is fixed, not learned: people rate much that
    # they dislike, so the data would say to show them more of it.
    penalty: Floats


@brief_kernel
def measure(
    history: Floats, aversions: Floats, liked: Ints, support: Floats, level: float, gamma: float, vectors: Floats
) -> tuple[Floats, Floats, Floats]:
    """`liked` are the rows of `history` that the SVM was fitted on, and `support` their weights in it."""
    count, zero = len(vectors), np.float32(0)
    fit, nearest, penalty = np.zeros(count, np.float32), np.zeros(count, np.float32), np.zeros(count, np.float32)
    cosines = history @ vectors.T
    if len(liked):
        nearest -= 1
        for like in range(len(liked)):
            row, weight = cosines[liked[like]], support[like]
            for item in range(count):
                # Between unit vectors, −γ‖x − y‖² = 2γ·(cos − 1).
                fit[item] += weight * _exp(np.float32(2 * gamma) * (row[item] - np.float32(1)))
                nearest[item] = row[item] if row[item] > nearest[item] else nearest[item]
        fit = np.log(fit / np.float32(level))
    if aversions.any():
        total = np.full(count, 0.25, np.float32)
        for row in range(len(history)):
            aversion = np.float32(AVERSION) * aversions[row]
            for item in range(count):
                near = cosines[row, item] ** 4 if cosines[row, item] > 0 else zero
                total[item] += near
                penalty[item] += aversion * near
        penalty /= total
    return fit, nearest, penalty


@kernel
def _exp(x: np.float32) -> np.float32:
    """(The series of e^(x / 128))¹²⁸, within 0.01% above −10. Unlike the library's, it runs on whole vectors."""
    y = x * np.float32(1 / 128)
    y = np.float32(1) + y * (np.float32(1) + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(7):
        y *= y
    return y
