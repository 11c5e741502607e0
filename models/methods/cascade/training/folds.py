"""Rehearsals on held-out rows: the lists that the blends and gates are fitted to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Dataset, Floats, Ints, Scale
from models.core.method import POOL
from models.features.content import Content
from models.methods.cascade.ranker import Lists
from models.methods.cascade.signals.signal_models import Evidence, Reading, Viewpoint
from models.methods.cascade.signals.similarity import SVM, fit_likeness
from models.methods.cascade.signals.timeline import fit_timeline
from models.numerics.svm import Boundaries
from models.validation.holdout import Case
from models.validation.metrics import TOP

HIDDEN_PARTS = 5
MAX_UNRATED_USERS = 1000  # in each round


class Attempt(NamedTuple):
    """One user's candidates."""

    signals: Floats
    penalties: Floats
    hits: Bools
    likes: int  # in the history
    wanted: int  # how many items the user went on to like


class Trial(NamedTuple):
    lists: Lists
    likes: Ints

    @classmethod
    def of(cls, attempts: Sequence[Attempt], width: int) -> "Trial":
        shape = len(attempts), max([TOP + 1, *(len(attempt.hits) for attempt in attempts)])
        signals, offsets = np.zeros((*shape, width), np.float32), np.full(shape, -np.inf, np.float32)
        hits = np.zeros(shape, bool)
        for user, attempt in enumerate(attempts):
            size = len(attempt.hits)
            signals[user, :size], offsets[user, :size] = attempt.signals, -attempt.penalties
            hits[user, :size] = attempt.hits
        likes, wanted = np.array([(a.likes, a.wanted) for a in attempts], np.int64).reshape(-1, 2).T
        return cls(Lists(signals, offsets, hits, wanted), likes)

    def first(self, count: int) -> "Trial":
        return Trial(Lists._make(array[:count] for array in self.lists), self.likes[:count])

    @property
    def fits(self) -> Floats:
        return self.lists.signals[..., SVM]


class Rehearsal(NamedTuple):
    """Users' pools at one moment, and the terms of their predicted ratings beside the ratings that they gave."""

    rated: list[Attempt]
    unrated: list[Attempt]
    terms: list[Floats]
    ratings: list[Floats]


def rehearse(evidence: Evidence, svms: Boundaries, scale: Scale, cases: Iterable[Case]) -> Rehearsal:
    rehearsal, likeness = Rehearsal([], [], [], []), evidence.similarity
    for case in cases:
        reading, later = Reading(evidence, svms, scale, case.history), case.later
        pool = reading.pool(case.eligible(len(evidence.collaborative.standing)))
        signals, penalties, hits, *counts = _attempt(reading, pool, later.liked)
        rated = likeness.is_rated(pool)
        for attempts, part, more in (
            (rehearsal.rated, rated, reading.signals),
            (rehearsal.unrated, ~rated, reading.unrated_signals),
        ):
            attempts.append(Attempt(more(pool[part], signals[part]), penalties[part], hits[part], *counts))
        known = ~np.isnan(later.ratings)
        if evidence.ratings and reading.rater and known.any():
            items = later.items[known]
            rehearsal.terms.append(evidence.ratings.terms(reading.rater, items, likeness.taste))
            rehearsal.ratings.append(later.ratings[known])
    return rehearsal


def rehearse_unrated(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, seed: int, part: int
) -> list[Attempt]:
    """Hide every row of one part of the rated items, and offer them in batches to users who liked one."""
    rated = np.flatnonzero(np.bincount(data.items, minlength=data.n_items) >= 2)
    hidden = np.random.default_rng(seed).permutation(rated)[part::HIDDEN_PARTS].astype(np.int32)
    batches = np.array_split(hidden, max(-(-len(hidden) // POOL), 1))
    batch_of = np.full(data.n_items, -1, np.int32)
    for number, batch in enumerate(batches):
        batch_of[batch] = number
    gone = batch_of[data.items] >= 0
    rest, random = data.select(~gone), np.random.default_rng([seed, part])
    likeness = fit_likeness(rest, fit_timeline(rest)[1], content, features, seed)
    known = np.bincount(rest.users, rest.likes, data.n_users) > 0
    users = np.unique(data.users[gone & (data.likes > 0) & known[data.users]])
    attempts = []
    for user in np.resize(random.permutation(users), min(MAX_UNRATED_USERS, 3 * len(users))):
        liked, view = data.history(user).liked, Viewpoint(likeness, svms, data.scale, rest.history(user))
        number = batch_of[random.choice(liked[batch_of[liked] >= 0])]
        attempts.append(unrated_attempt(view, batches[number], liked[batch_of[liked] == number]))
    return attempts


def unrated_attempt(view: Viewpoint, items: Ints, wanted: Ints) -> Attempt:
    attempt = _attempt(view, items, wanted)
    return attempt._replace(signals=view.unrated_signals(items, attempt.signals))


def _attempt(view: Viewpoint, items: Ints, wanted: Ints) -> Attempt:
    """With the signals that every item has."""
    hits = (items[:, None] == wanted).any(axis=1)
    return Attempt(*view.likeness_signals(items), hits, len(view.liked), len(wanted))
