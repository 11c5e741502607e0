"""What the ranker and the gate learn from: validation users' candidates, with the ones that they went on to like."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signals.similarity import SVM
from models.validation.metrics import TOP


class CandidateList(NamedTuple):
    """One validation user's candidates."""

    signals: Floats  # candidates × signals
    penalties: Floats  # for lying near dislikes
    hits: Bools  # which candidates the user went on to like
    n_likes: int  # in the history
    n_later_likes: int  # how many items the user went on to like, candidates or not


class RankingBatch(NamedTuple):
    """Candidate lists, padded to one length. Each array has a row for each list."""

    signals: Floats  # lists × places × signals
    offsets: Floats  # added to the ranker's score: minus the penalty, or −inf at an empty place
    hits: Bools
    n_likes: Ints
    n_later_likes: Ints

    @classmethod
    def of(cls, lists: Sequence[CandidateList], n_signals: int) -> "RankingBatch":
        longest = max((len(candidates.hits) for candidates in lists), default=0)
        shape = (len(lists), max(longest, TOP + 1))
        signals = np.zeros((*shape, n_signals), np.float32)
        offsets = np.full(shape, -np.inf, np.float32)
        hits = np.zeros(shape, bool)
        for row, candidates in enumerate(lists):
            size = len(candidates.hits)
            signals[row, :size] = candidates.signals
            offsets[row, :size] = -candidates.penalties
            hits[row, :size] = candidates.hits
        n_likes = np.array([candidates.n_likes for candidates in lists], np.int64)
        n_later_likes = np.array([candidates.n_later_likes for candidates in lists], np.int64)
        return cls(signals, offsets, hits, n_likes, n_later_likes)

    @property
    def n_lists(self) -> int:
        return len(self.hits)

    @property
    def svm_scores(self) -> Floats:
        return self.signals[..., SVM]

    def scores(self, ranker: Ranker, rows: Ints | None = None) -> Floats:
        """Return the ranker's scores for these lists, or for all of them."""
        if rows is None:
            rows = np.arange(self.n_lists)
        scores = self.offsets[rows]
        for at, row in enumerate(rows):
            scores[at] += ranker.score(self.signals[row])
        return scores
