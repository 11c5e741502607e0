"""All that the cascade learns from the rows themselves, and one history's reading of it."""

import numpy as np
from scipy.sparse import csr_array

from models.cascade import crowd, kinship, likeness, timeline
from models.cascade.candidates import Sources, fit_sources
from models.cascade.closeness import Closeness, measure
from models.cascade.crowd import Crowd, fit_crowd
from models.cascade.interest import Interest
from models.cascade.likeness import Likeness, fit_likeness
from models.cascade.ratings import RatingModel, fit_ratings
from models.cascade.timeline import Timeline, fit_timeline
from models.content import Content
from models.data import Bools, Dataset, Floats, History, Ints, Scale
from models.kernels import brief_kernel
from models.parts import Part
from models.sparse import Rows
from models.svm import Boundaries, Boundary

UNRATED_SIGNALS = (*likeness.SIGNALS, *kinship.SIGNALS)
SIGNALS = (*likeness.SIGNALS, *crowd.SIGNALS, *timeline.SIGNALS, "rating")


class Evidence(Part):
    likeness: Likeness
    crowd: Crowd
    timeline: Timeline
    sources: Sources
    ratings: RatingModel | None


def fit_evidence(data: Dataset, content: Content, features: csr_array, neighbours: Rows, seed: int) -> Evidence:
    timeline, ages = fit_timeline(data)
    likeness, crowd = fit_likeness(data, ages, content, features, seed), fit_crowd(data, neighbours, timeline, ages)
    sources = fit_sources(crowd, likeness.taste, seed)
    return Evidence(likeness, crowd, timeline, sources, fit_ratings(data, likeness.taste, features))


class Viewpoint:
    """A history in taste space: enough for level 1, and for ranking unrated items."""

    def __init__(self, likeness: Likeness, svms: Boundaries, scale: Scale, history: History) -> None:
        self.likeness, self.svms, self.history = likeness, svms, history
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
        vectors, interest = self.likeness.taste.take(items), self.interest
        svm = interest.liked, *self.svm(), self.svms.gamma
        closeness = Closeness(*measure(self.vectors, interest.aversions, *svm, vectors))
        return self.likeness.signals(self.outlook, items, vectors, closeness), closeness.penalty

    def unrated_signals(self, items: Ints, likeness_signals: Floats) -> Floats:
        """Items × UNRATED_SIGNALS."""
        kin = self.likeness.kinship.signals(items, self.likeness.features(items), self.likeness.features(self.liked))
        return _side_by_side((likeness_signals, kin))


class Reading(Viewpoint):
    """A history against all of the evidence."""

    def __init__(self, evidence: Evidence, svms: Boundaries, scale: Scale, history: History) -> None:
        super().__init__(evidence.likeness, svms, scale, history)
        self.evidence = evidence
        self.rater = evidence.ratings and evidence.ratings.fold_in(history, self.vectors)

    def pool(self, eligible: Bools) -> Ints:
        evidence = self.evidence
        return evidence.sources.pool(
            evidence.crowd, self.likeness.taste, self.interest, self.outlook.taste[1], eligible
        )

    def signals(self, items: Ints, likeness_signals: Floats) -> Floats:
        """Items × SIGNALS, for rated items."""
        evidence, interest = self.evidence, self.interest
        ratings, rater = evidence.ratings, self.rater
        rating = ratings.estimates(rater, items) if ratings and rater else np.zeros((len(items), 1), np.float32)
        others = evidence.crowd.signals(interest, items), evidence.timeline.signals(interest, items), rating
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
