"""The signal models: all that the cascade fits directly on the rows, from which each candidate's signals follow."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.sparse import csr_array

from models.core.data import Attributes, Dataset, Ints
from models.core.parts import Part
from models.features.content import Content
from models.methods.cascade.candidates import CandidateSources, fit_candidate_sources
from models.methods.cascade.rating.model import RatingModel, fit_ratings
from models.methods.cascade.signals import collaborative, content_neighbours, similarity, timeline
from models.methods.cascade.signals.collaborative import CollaborativeSignals, fit_collaborative
from models.methods.cascade.signals.similarity import SimilaritySignals, fit_similarity
from models.methods.cascade.signals.timeline import Timeline, fit_timeline
from models.numerics.sparse import CsrArrays

# The names of the columns that the two rankers are given. Both start with the similarity signals.
RATED_SIGNALS = (*similarity.SIGNALS, *collaborative.SIGNALS, *timeline.SIGNALS, "rating")
UNRATED_SIGNALS = (*similarity.SIGNALS, *content_neighbours.SIGNALS)


class SignalModels(Part):
    """A model for each group of signals, and the sources of candidates."""

    similarity: SimilaritySignals
    collaborative: CollaborativeSignals
    timeline: Timeline
    candidate_sources: CandidateSources
    ratings: RatingModel | None  # None where the data has no ratings

    @property
    def n_trained_items(self) -> int:
        return len(self.collaborative.item_statistics)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "SignalModels":
        """Return a copy in which these items are added or edited."""
        similarity = self.similarity.with_items(items, attributes)
        ratings = self.ratings.with_items(items, attributes, similarity.taste) if self.ratings else None
        return replace(self, similarity=similarity, ratings=ratings)


def fit_signal_models(
    data: Dataset, content: Content, features: csr_array, ease_graph: CsrArrays, seed: int
) -> SignalModels:
    """Fit every signal model but EASE, which the caller may already have from choosing its penalty."""
    timeline, ages = fit_timeline(data)
    similarity = fit_similarity(data, ages, content, features, seed)
    collaborative = fit_collaborative(data, ease_graph, timeline, ages)
    candidate_sources = fit_candidate_sources(collaborative, similarity.taste, seed)
    ratings = fit_ratings(data, similarity.taste, features)
    return SignalModels(similarity, collaborative, timeline, candidate_sources, ratings)
