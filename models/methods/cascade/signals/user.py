"""Signals that describe the user, and so tell the ranker how to weigh the others."""

import numpy as np

from models.core.data import Floats
from models.methods.cascade.signals.signal import Signal, for_all
from models.methods.cascade.user_context import Candidates, UserContext


class HistoryLengthSignal(Signal):
    """How much is known about the user."""

    name = "history"
    outputs = ("length", "share of likes", "size of last moment")

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        history = user.history
        n_newest = np.count_nonzero(user.weighted.view("last"))
        return for_all(candidates, np.log(len(history)), len(history.liked) / len(history), np.log1p(n_newest))


class MainstreamSignal(Signal):
    """How popular the user's recent items are, and how far the candidate is from that."""

    name = "mainstream"
    outputs = ("user", "gap")

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        catalogue = user.shared.catalogue
        weights = user.weighted.view("last 15")
        usual = weights @ np.log1p(catalogue.support(user.weighted.items)) / (weights.sum() + 1e-9)
        gaps = abs(np.log1p(catalogue.support(candidates.items)) - usual)
        return np.array([np.full_like(gaps, usual), gaps])
