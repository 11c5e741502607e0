"""The settings that training chooses on validation users, each by a cheap trial of its own."""

from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from models.features.taste import TasteSpace
from models.methods.cascade.signals.collaborative import fit_ease
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.svm import newest_likes, rbf
from models.validation.holdout import Holdout
from models.validation.metrics import TOP, ndcg

PENALTIES = (200.0, 50.0, 800.0)  # the first is the default, and wins a tie
GAMMAS = (2.0, 1.0, 4.0)
USERS = 600


def choose_penalty(holdout: Holdout, features: csr_array, options: tuple[float, ...]) -> tuple[float, CsrArrays]:
    """EASE's regularisation, by the nDCG of EASE alone, and the weights that it gives."""

    def quality(weights: CsrArrays) -> float:
        total, depth = 0.0, min(5 * TOP, len(weights))
        for history, later in islice(holdout.cases(), USERS):
            scores = neighbour_scores(weights, history.items, np.ones(len(history)), len(weights))
            scores[history.items] = -np.inf
            voted = np.flatnonzero(scores > 0)
            best = voted[np.argsort(-scores[voted])[:depth]]
            total += float(ndcg((best[:, None] == later.liked).any(axis=1), len(later.liked), depth))
        return total

    fits = ((penalty, fit_ease(holdout.train, features, penalty)) for penalty in options)
    return max(fits, key=lambda fit: quality(fit[1]))


def choose_gamma(holdout: Holdout, taste: TasteSpace, options: tuple[float, ...], seed: int) -> float:
    """The kernel width under which later likes most often lie denser among the likes than other people's items do."""
    others = taste.take(np.random.default_rng(seed).choice(holdout.train.items, 200))
    wins = np.zeros(len(options))
    for history, later in islice(holdout.cases(), USERS):
        liked, wanted = taste.take(newest_likes(history)), taste.take(newest_likes(later))
        for at, gamma in enumerate(options):
            wins[at] += (rbf(wanted, liked, gamma).sum(axis=1)[:, None] > rbf(others, liked, gamma).sum(axis=1)).mean()
    return options[wins.argmax()]
