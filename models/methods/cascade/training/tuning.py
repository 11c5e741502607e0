"""Choose EASE's penalty and the SVM's kernel width, each by a cheap test of its own on validation users."""

from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from models.features.taste import TasteSpace
from models.methods.cascade.signals.collaborative import fit_ease
from models.methods.cascade.signals.weighted_history import tried
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.svm import newest_likes, rbf
from models.validation.holdout import Holdout
from models.validation.metrics import TOP, ndcg

# In both, the first is the default and wins a tie.
PENALTIES = (200.0, 50.0, 800.0)
GAMMAS = (2.0, 1.0, 4.0)
USERS = 600


def choose_penalty(holdout: Holdout, features: csr_array, options: tuple[float, ...]) -> tuple[float, CsrArrays]:
    """Return the penalty under which EASE alone has the best nDCG, and the graph that it gives."""

    def total_ndcg(fit: tuple[float, CsrArrays]) -> float:
        _, graph = fit
        n_items = len(graph)
        depth = min(5 * TOP, n_items)
        total = 0.0
        for case in islice(holdout.cases(), USERS):
            voters = case.history.items[tried(case.history)]
            scores = neighbour_scores(graph, voters, np.ones(len(voters)), n_items)
            voted = np.flatnonzero((scores > 0) & case.eligible(n_items))
            best = voted[np.argsort(-scores[voted])[:depth]]
            total += float(ndcg(np.isin(best, case.wanted), len(case.wanted), depth))
        return total

    fits = ((penalty, fit_ease(holdout.train, features, penalty)) for penalty in options)
    return max(fits, key=total_ndcg)


def choose_gamma(holdout: Holdout, taste: TasteSpace, options: tuple[float, ...], seed: int) -> float:
    """Return the kernel width under which a user's likes are most often denser at a later like than at a random row."""
    random_vectors = taste.take(np.random.default_rng(seed).choice(holdout.train.items, 200))
    wins = np.zeros(len(options))
    for case in islice(holdout.cases(), USERS):
        liked_vectors = taste.take(newest_likes(case.history))
        later_vectors = taste.take(newest_likes(case.later))
        for at, gamma in enumerate(options):
            later_densities = rbf(later_vectors, liked_vectors, gamma).sum(axis=1)
            random_densities = rbf(random_vectors, liked_vectors, gamma).sum(axis=1)
            wins[at] += (later_densities[:, None] > random_densities).mean()
    return options[wins.argmax()]
