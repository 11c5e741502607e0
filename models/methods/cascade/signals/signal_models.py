"""All that the cascade learns from the rows themselves, and one history's reading of it."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Dataset, Floats, History, Ints, Scale
from models.core.parts import Part
from models.features.content import Content
from models.methods.cascade.candidates import Sources, fit_sources
from models.methods.cascade.rating.model import RatingModel, fit_ratings
from models.methods.cascade.signals import collaborative, content_neighbours, similarity, timeline
from models.methods.cascade.signals.closeness import Closeness, measure
from models.methods.cascade.signals.collaborative import Crowd, fit_crowd
from models.methods.cascade.signals.similarity import Likeness, fit_likeness
from models.methods.cascade.signals.timeline import Timeline, fit_timeline
from models.methods.cascade.signals.weighted_history import Interest
from models.numerics.kernels import brief_kernel
from models.numerics.sparse import CsrArrays
from models.numerics.svm import Boundaries, Boundary

UNRATED_SIGNALS = (*similarity.SIGNALS, *content_neighbours.SIGNALS)
SIGNALS = (*similarity.SIGNALS, *collaborative.SIGNALS, *timeline.SIGNALS, "rating")


class Evidence(Part):
    similarity: Likeness
    collaborative: Crowd
    timeline: Timeline
    sources: Sources
    ratings: RatingModel | None


def fit_evidence(data: Dataset, content: Content, features: csr_array, neighbours: CsrArrays, seed: int) -> Evidence:
    timeline, ages = fit_timeline(data)
    likeness, crowd = fit_likeness(data, ages, content, features, seed), fit_crowd(data, neighbours, timeline, ages)
    sources = fit_sources(crowd, likeness.taste, seed)
    return Evidence(likeness, crowd, timeline, sources, fit_ratings(data, likeness.taste, features))


class Viewpoint:
    """A history in taste space: enough for level 1, and for ranking unrated items."""

    def __init__(self, likeness: Likeness, svms: Boundaries, scale: Scale, history: History) -> None:
        self.similarity, self.svms, self.history = likeness, svms, history
        self.interest = Interest.of(history, scale)
        self.vectors = likeness.taste.take(self.interest.items)
        self.outlook = likeness.outlook(self.interest, self.vectors)
        self.liked = self.interest.items[self.interest.liked]
        self._svm: Boundary | None = None

    def svm(self) -> Boundary:
        # Before Python 3.12, `cached_property` holds one lock for all instances.
        self._svm = self._svm or self.svms.find(self.liked, lambda: self.vectors[self.interest.liked])
        return self._svm

    def likeness_signals(self, items: Ints) -> tuple[Floats, Floats]:
        """The signals that every item has, and each item's penalty."""
        vectors, interest = self.similarity.taste.take(items), self.interest
        svm = interest.liked, *self.svm(), self.svms.gamma
        closeness = Closeness(*measure(self.vectors, interest.aversions, *svm, vectors))
        return self.similarity.signals(self.outlook, items, vectors, closeness), closeness.penalty

    def unrated_signals(self, items: Ints, likeness_signals: Floats) -> Floats:
        """Items × UNRATED_SIGNALS."""
        kin = self.similarity.kinship.signals(
            items, self.similarity.features(items), self.similarity.features(self.liked)
        )
        return _side_by_side((likeness_signals, kin))


class Reading(Viewpoint):
    """A history against all of the evidence."""

    def __init__(self, evidence: Evidence, svms: Boundaries, scale: Scale, history: History) -> None:
        super().__init__(evidence.similarity, svms, scale, history)
        self.evidence = evidence
        self.rater = evidence.ratings and evidence.ratings.fold_in(history, self.vectors)

    def pool(self, eligible: Bools) -> Ints:
        evidence = self.evidence
        return evidence.sources.pool(
            evidence.collaborative, self.similarity.taste, self.interest, self.outlook.taste[1], eligible
        )

    def signals(self, items: Ints, likeness_signals: Floats) -> Floats:
        """Items × SIGNALS, for rated items."""
        evidence, interest = self.evidence, self.interest
        ratings, rater = evidence.ratings, self.rater
        rating = ratings.estimates(rater, items) if ratings and rater else np.zeros((len(items), 1), np.float32)
        others = evidence.collaborative.signals(interest, items), evidence.timeline.signals(interest, items), rating
        return _side_by_side((likeness_signals, *others))


@brief_kernel
def _side_by_side(parts: tuple[Floats, ...]) -> Floats:
    """NumPy's `hstack` is slow on narrow arrays."""
    whole, first = np.empty((len(parts[0]), sum([part.shape[1] for part in parts])), np.float32), np.uint32(0)
    for part in parts:
        for row in range(len(part)):
            for column in range(np.uint32(part.shape[1])):
                whole[row, first + column] = part[row, column]
        first += np.uint32(part.shape[1])
    return whole
