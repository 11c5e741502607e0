"""A one-class SVM for each user: the region of item space that holds their likes."""

import hashlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from sklearn.svm import _libsvm

from models.core.data import Floats, History, Ints
from models.core.parts import Part
from models.numerics.parallel import blocks, parallel_map

MAX_LIKES = 200  # a fit takes time quadratic in the number of likes
_USERS_PER_JOB = 2000
_ONE_CLASS = 2  # libsvm's number for this kind of SVM


class Boundary(NamedTuple):
    """One user's fitted SVM.

    density(x) = Σ weight(j)·exp(−γ‖x − x(j)‖²) over the likes j. The SVM's own boundary is where that equals `level`.
    """

    weights: Floats  # one for each like; they sum to 1
    level: float


def rbf_of_cosines(cosines: Floats, gamma: float) -> Floats:
    """Return the RBF kernel exp(−γ‖x − y‖²) of unit vectors, from their cosines: ‖x − y‖² = 2·(1 − cosine).

    A vector of zeros has a cosine of 0, so it is as far from every other as an unrelated one.
    """
    exponents = cosines - 1
    exponents *= np.float32(2 * gamma)
    return np.exp(exponents, out=exponents)


def newest_like_rows(likes: Floats) -> Ints:
    """Return the rows of a history that its SVM is fitted on, given the history's `likes`."""
    return likes.nonzero()[0][-MAX_LIKES:]


def newest_likes(history: History) -> Ints:
    """Return the items that the history's SVM is fitted on."""
    return history.items[newest_like_rows(history.likes)]


def fit_boundary(vectors: Floats, nu: float, gamma: float) -> Boundary:
    """Fit a one-class SVM on the vectors of one user's likes."""
    count = len(vectors)
    weights = np.zeros(count, np.float32)
    if not count:
        return Boundary(weights, 1.0)
    # This is the private solver inside scikit-learn's OneClassSVM. The estimator around it adds 0.26 ms even with its
    # checks off, a fifth of an uncached list for a user whose likes have just changed. A test holds the two equal.
    _libsvm.set_verbosity_wrap(0)
    support, _, _, coefficients, intercepts, *_ = _libsvm.fit(
        vectors.astype(np.float64), np.ones(count), svm_type=_ONE_CLASS, nu=nu, gamma=gamma, cache_size=1
    )
    coefficient_sum = nu * count
    weights[support] = coefficients[0] / coefficient_sum
    level = np.float32(-intercepts[0] / coefficient_sum)  # rounded like a stored one, so that both score alike
    return Boundary(weights, float(level))


class Boundaries(Part):
    """The SVMs that training fitted. They are found by a fingerprint of the likes, so a stale one is never used."""

    nu: float
    gamma: float
    fingerprints: Ints  # ascending
    starts: Ints  # where each SVM's weights begin
    levels: Floats
    weights: Floats

    @classmethod
    def none(cls, nu: float, gamma: float) -> "Boundaries":
        """Return an empty collection, which fits each SVM when it is asked for."""
        no_ints = np.empty(0, np.int64)
        no_floats = np.empty(0, np.float32)
        return cls(nu, gamma, fingerprints=no_ints, starts=no_ints, levels=no_floats, weights=no_floats)

    def find(self, liked: Ints, vectors: Floats) -> Boundary:
        """Return the stored SVM of exactly these liked items, or else a new one fitted on their vectors."""
        fingerprint = _fingerprint(liked)
        at = self.fingerprints.searchsorted(fingerprint)
        if at == len(self.fingerprints) or self.fingerprints[at] != fingerprint:
            return fit_boundary(vectors, self.nu, self.gamma)
        start = self.starts[at]
        return Boundary(self.weights[start : start + len(liked)], float(self.levels[at]))


def fit_boundaries(
    users_likes: Iterable[Ints], vectors: Floats, nu: float, gamma: float, progress: Callable[[float], None]
) -> Boundaries:
    """Fit an SVM for each user's liked items, which are rows of `vectors`. Users with the same likes share one."""
    by_fingerprint = {_fingerprint(liked): liked for liked in users_likes if len(liked)}
    if not by_fingerprint:
        return Boundaries.none(nu, gamma)
    fingerprints = sorted(by_fingerprint)
    likes = [by_fingerprint[fingerprint] for fingerprint in fingerprints]
    starts = np.cumsum([0, *map(len, likes)])[:-1]

    ranges = blocks(len(likes), _USERS_PER_JOB)
    jobs = ((likes[first:last], vectors, nu, gamma) for first, last in ranges)
    levels = []
    weights = []
    for job_levels, job_weights in parallel_map(_fit_users, jobs, "threads" if len(ranges) > 1 else None):
        levels.append(job_levels)
        weights.append(job_weights)
        progress(len(levels) / len(ranges))
    keys = np.array(fingerprints, np.int64)
    return Boundaries(nu, gamma, keys, starts, np.concatenate(levels), np.concatenate(weights))


def _fit_users(users_likes: list[Ints], vectors: Floats, nu: float, gamma: float) -> tuple[Floats, Floats]:
    """Return the levels of these users' SVMs, and their weights end to end."""
    boundaries = [fit_boundary(vectors[liked], nu, gamma) for liked in users_likes]
    levels = np.array([boundary.level for boundary in boundaries], np.float32)
    weights = np.concatenate([boundary.weights for boundary in boundaries])
    return levels, weights


def _fingerprint(liked: Ints) -> int:
    """Return a 64-bit hash of the items in their order."""
    digest = hashlib.blake2b(liked.astype("<i4", copy=False).tobytes(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
