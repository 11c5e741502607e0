"""Signals from the taste space."""

from typing import ClassVar

import numpy as np

from models.core.data import Floats
from models.methods.cascade.signals.signal import HistorySignal, Signal
from models.methods.cascade.user_context import Candidates, UserContext


class TasteSignal(HistorySignal):
    """The candidate's cosine with the history in taste space."""

    name = "taste"
    prior: ClassVar = {"liked": 0.3}

    def similarities(self, user: UserContext, candidates: Candidates) -> Floats:
        return candidates.cosines


class SvmSignal(Signal):
    """How far inside or outside the user's SVM the candidate lies."""

    name = "svm"
    outputs = ("score", "nearest like")
    prior: ClassVar = {"score": 0.2}

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        nearest = candidates.cosines[user.weighted.liked_rows].max(axis=0, initial=0)
        return np.array([candidates.svm_scores, nearest])

    def explain(self, user: UserContext, candidates: Candidates, slopes: Floats) -> Floats:
        contributions = np.zeros_like(candidates.cosines)
        liked_rows = user.weighted.liked_rows
        cosines = candidates.cosines[liked_rows]
        is_nearest = cosines == cosines.max(axis=0, initial=0)
        shares = candidates.svm_terms / (candidates.svm_terms.sum(axis=0) + 1e-30)
        contributions[liked_rows] = slopes[0] * shares + slopes[1] * cosines * is_nearest
        return contributions
