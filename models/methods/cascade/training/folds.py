"""Build validation folds: the candidates and signals that users would get, beside their held-out rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints, Scale
from models.core.method import POOL
from models.features.content import Content
from models.methods.cascade.signals.signal_models import SignalModels
from models.methods.cascade.signals.similarity import fit_similarity
from models.methods.cascade.signals.timeline import fit_timeline
from models.methods.cascade.training.batches import CandidateList
from models.methods.cascade.user_context import SimilarityContext, UserContext
from models.numerics.svm import Boundaries
from models.validation.cases import Case

HIDDEN_PARTS = 5  # a fold for unrated items hides one of this many parts of the items
MAX_UNRATED_LISTS = 1000  # in each such fold


@dataclass
class ValidationFold:
    """What the validation users would have got at one split of the rows."""

    rated: list[CandidateList] = field(default_factory=list)  # each user's rated candidates
    unrated: list[CandidateList] = field(default_factory=list)  # and the same user's unrated ones
    later_ratings: list[Floats] = field(default_factory=list)  # for each user who gave any
    rating_terms: list[Floats] = field(default_factory=list)  # what the predictions of those ratings are mixed from


def build_fold(models: SignalModels, svms: Boundaries, scale: Scale, cases: Iterable[Case]) -> ValidationFold:
    """Return the fold of these users. The models must not have been fitted on their later rows."""
    fold = ValidationFold()
    for case in cases:
        later = case.later
        context = UserContext(models, svms, scale, case.history)
        items = context.candidates(case.eligible(models.n_trained_items))
        similarity, penalties = context.similarity_signals(items)
        hits = np.isin(items, case.wanted)
        n_likes = len(context.liked)
        n_later_likes = len(case.wanted)

        rated = models.similarity.is_rated(items)
        signals = context.rated_signals(items[rated], similarity[rated])
        fold.rated.append(CandidateList(signals, penalties[rated], hits[rated], n_likes, n_later_likes))
        unrated = ~rated
        signals = context.unrated_signals(items[unrated], similarity[unrated])
        fold.unrated.append(CandidateList(signals, penalties[unrated], hits[unrated], n_likes, n_later_likes))

        has_rating = ~np.isnan(later.ratings)
        if models.ratings and context.rating_profile and has_rating.any():
            terms = models.ratings.terms(context.rating_profile, later.items[has_rating], models.similarity.taste)
            fold.rating_terms.append(terms)
            fold.later_ratings.append(later.ratings[has_rating])
    return fold


def build_unrated_fold(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, seed: int, part: int
) -> list[CandidateList]:
    """Return candidate lists of items that are made unrated, by hiding every row of one part of the rated items.

    The hidden items are divided into pools, and a user is offered a pool that holds one of their likes.
    """
    rated = np.flatnonzero(np.bincount(data.items, minlength=data.n_items) >= 2)
    hidden_items = np.random.default_rng(seed).permutation(rated)[part::HIDDEN_PARTS].astype(np.int32)
    n_pools = max(math.ceil(len(hidden_items) / POOL), 1)
    pools = np.array_split(hidden_items, n_pools)
    pool_of_item = np.full(data.n_items, -1, np.int32)  # −1 for an item that is not hidden
    for number, pool in enumerate(pools):
        pool_of_item[pool] = number

    hidden_rows = pool_of_item[data.items] >= 0
    visible = data.select(~hidden_rows)
    _, ages = fit_timeline(visible)
    similarity = fit_similarity(visible, ages, content, features, seed)

    has_visible_like = np.bincount(visible.users, visible.likes, data.n_users) > 0
    users = np.unique(data.users[hidden_rows & (data.likes > 0) & has_visible_like[data.users]])
    random = np.random.default_rng([seed, part])
    n_lists = min(MAX_UNRATED_LISTS, 3 * len(users))  # where users are few, each comes up to three times
    lists = []
    for user in np.resize(random.permutation(users), n_lists):
        liked = data.history(user).liked
        hidden_likes = liked[pool_of_item[liked] >= 0]
        number = pool_of_item[random.choice(hidden_likes)]
        context = SimilarityContext(similarity, svms, data.scale, visible.history(user))
        lists.append(unrated_list(context, pools[number], liked[pool_of_item[liked] == number]))
    return lists


def unrated_list(context: SimilarityContext, items: Ints, later_likes: Ints) -> CandidateList:
    """Return the items as a candidate list, with the signals that they would have if they were unrated."""
    similarity, penalties = context.similarity_signals(items)
    signals = context.unrated_signals(items, similarity)
    return CandidateList(signals, penalties, np.isin(items, later_likes), len(context.liked), len(later_likes))
