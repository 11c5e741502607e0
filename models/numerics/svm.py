"""A one-class SVM for each user: the region of item space that holds their likes."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.svm import _libsvm

from models.core.data import Dataset, Floats, History, Ints
from models.core.parts import Part
from models.numerics.parallel import blocks, parallel_map

MAX_LIKES = 200
_BLOCK = 2000
_ONE_CLASS = 2  # libsvm's number for this kind of SVM


class Boundary(NamedTuple):
    """density(x) = Σ weight(j)·exp(−γ‖x − x(j)‖²). The weights sum to 1; the SVM's own boundary is at `level`."""

    weights: Floats
    level: float


def rbf(left: Floats, right: Floats, gamma: float) -> Floats:
    """exp(−γ‖l − r‖²) for each pair of rows."""
    exponent = left @ (right.T * np.float32(2 * gamma))
    exponent -= gamma * np.einsum("ij,ij->i", left, left)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", right, right)
    return np.exp(exponent, out=exponent)


def newest_likes(history: History) -> Ints:
    """What a user's SVM is fitted on. A fit takes time quadratic in their number, hence the cap."""
    return history.liked[-MAX_LIKES:]


def fit_boundary(vectors: Floats, nu: float, gamma: float) -> Boundary:
    """Fit on the vectors of one user's likes."""
    count = len(vectors)
    if count <= 2:  # by symmetry, the weights are equal
        weights = np.full(count, 1 / max(count, 1), np.float32)
        return Boundary(weights, float(np.float32(rbf(vectors, vectors, gamma).mean())) if count else 1.0)
    # The solver of scikit-learn's OneClassSVM, without the estimator's input checks, which take ten times as long
    # as the fit even when switched off. A test holds the two equal.
    _libsvm.set_verbosity_wrap(0)
    fitted = _libsvm.fit(
        vectors.astype(np.float64), np.ones(count), svm_type=_ONE_CLASS, nu=nu, gamma=gamma, cache_size=1
    )
    support, coefficients, intercept = fitted[0], fitted[3][0], fitted[4][0]
    weights = np.zeros(count, np.float32)
    weights[support] = coefficients / (nu * count)
    return Boundary(weights, float(np.float32(-intercept / (nu * count))))


class Boundaries(Part):
    """The SVMs that training fitted, found by a fingerprint of the likes rather than by user."""

    nu: float
    gamma: float
    fingerprints: Ints  # ascending
    starts: Ints  # where each one's weights begin
    levels: Floats
    weights: Floats

    @classmethod
    def none(cls, nu: float, gamma: float) -> "Boundaries":
        """No stored SVM: each is fitted when asked for."""
        return cls(nu, gamma, *np.empty((2, 0), np.int64), *np.empty((2, 0), np.float32))

    def find(self, liked: Ints, vectors: Callable[[], Floats]) -> Boundary:
        """The stored SVM of exactly these likes, or else a new one fitted on their vectors."""
        key = _fingerprint(liked)
        at = self.fingerprints.searchsorted(key)
        if at == len(self.fingerprints) or self.fingerprints[at] != key:
            return fit_boundary(vectors(), self.nu, self.gamma)
        start = self.starts[at]
        return Boundary(self.weights[start : start + len(liked)], float(self.levels[at]))


def fit_boundaries(
    data: Dataset, vectors: Floats, nu: float, gamma: float, progress: Callable[[float], None] = lambda share: None
) -> Boundaries:
    """Fit every user's SVM on the rows of `vectors` that they like."""
    liked = data.likes > 0
    items, edges = data.items[liked], np.append(0, np.cumsum(liked))[data.starts]
    spans = zip(np.maximum(edges[:-1], edges[1:] - MAX_LIKES).tolist(), edges[1:].tolist(), strict=True)
    likes = {_fingerprint(items[start:end]): items[start:end] for start, end in spans if end > start}
    if not likes:
        return Boundaries.none(nu, gamma)
    keys = sorted(likes)
    starts = np.cumsum([0, *(len(likes[key]) for key in keys)])
    items = np.concatenate([likes[key] for key in keys])
    ranges = blocks(len(keys), _BLOCK)
    jobs = ((vectors, items[starts[a] : starts[b]], starts[a : b + 1] - starts[a], nu, gamma) for a, b in ranges)
    fitted = []
    for block in parallel_map(_fit_block, jobs, "threads" if len(ranges) > 1 else None):
        fitted.append(block)
        progress(len(fitted) / len(ranges))
    levels, weights = map(np.concatenate, zip(*fitted, strict=True))
    return Boundaries(nu, gamma, np.array(keys, np.int64), starts[:-1], levels, weights)


def _fit_block(vectors: Floats, items: Ints, starts: Ints, nu: float, gamma: float) -> tuple[Floats, Floats]:
    weights, levels = zip(
        *(fit_boundary(vectors[own], nu, gamma) for own in np.split(items, starts[1:-1])), strict=True
    )
    return np.array(levels, np.float32), np.concatenate(weights)


def _fingerprint(liked: Ints) -> int:
    digest = hashlib.blake2b(liked.astype("<i4", copy=False).tobytes(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
