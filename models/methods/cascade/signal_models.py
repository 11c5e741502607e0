"""The signal models: all that the cascade fits directly on the rows, before the ranker and the gate learn to use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Bools, Dataset, Floats, Ints
from models.core.params import Params
from models.core.parts import Part
from models.features.content import Content, fit_content
from models.features.trend import ages_at, clock_of
from models.methods.cascade.candidates import CandidateSources, fit_candidate_sources
from models.methods.cascade.catalogue import fit_catalogue
from models.methods.cascade.rating.model import fit_ratings
from models.methods.cascade.signals.graph import GraphSignal
from models.methods.cascade.signals.registry import SIGNALS
from models.methods.cascade.signals.signal import Signal, TrainingSet
from models.methods.cascade.user_context import Candidates, SharedModels, UserContext
from models.numerics.svm import Boundaries
from models.validation.splits import has_repeats, is_ordered

RECENT_SHARE = 0.001  # of the rows


class SignalModels(Part):
    """The fitted signals, what they share, and the sources of candidates."""

    shared: SharedModels
    signals: dict[str, Signal]  # by name
    sources: CandidateSources

    @property
    def kinds(self) -> tuple[type[Signal], ...]:
        return tuple(map(type, self.signals.values()))

    def candidates(self, user: UserContext, eligible: Bools) -> Ints:
        """Return the eligible items that are worth scoring for this user."""
        graphs = [signal for signal in self.signals.values() if isinstance(signal, GraphSignal)]
        return self.sources.candidates(user, graphs, eligible)

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        """Return candidates × the outputs of all signals."""
        return np.concatenate([signal.compute(user, candidates) for signal in self.signals.values()]).T

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "SignalModels":
        """Return a copy in which these items are added or edited."""
        shared = self.shared
        features = shared.catalogue.taste.content.encode(attributes)
        catalogue = shared.catalogue.with_items(items, features)
        ratings = shared.ratings.with_items(items, features, catalogue.taste) if shared.ratings else None
        signals = {name: signal.with_items(items, features, catalogue) for name, signal in self.signals.items()}
        return replace(self, shared=replace(shared, catalogue=catalogue, ratings=ratings), signals=signals)


@dataclass(frozen=True)
class SignalFitter:
    """Fits the signal models on any part of one data set. It holds what all those fits have in common."""

    content: Content
    features: csr_array  # of each item
    ordered: bool
    repeats: bool
    params: Params
    seed: int
    kinds: tuple[type[Signal], ...] = SIGNALS

    @classmethod
    def of(cls, data: Dataset, params: Params, seed: int) -> "SignalFitter":
        content = fit_content(data.item_attributes)
        features = content.encode(data.item_attributes)
        return cls(content, features, is_ordered(data), has_repeats(data), params, seed)

    def fit(self, data: Dataset) -> SignalModels:
        """Fit every signal that the data allows."""
        catalogue = fit_catalogue(data, self.content, self.features, self.seed)
        clock = clock_of(data)
        shared = SharedModels(
            catalogue=catalogue,
            ratings=fit_ratings(data, catalogue.taste, self.features),
            svms=Boundaries.none(self.params["nu"], self.params["gamma"]),
            scale=data.scale,
            ordered=self.ordered,
            recent_time=float(np.quantile(clock, 1 - RECENT_SHARE)),
        )
        ages = ages_at(data.times, clock).astype(np.float32)
        training = TrainingSet(data, ages, self.features, self.repeats, shared, self.params, self.seed)
        fitted = (kind.fit(training) for kind in self.kinds)
        signals = {signal.name: signal for signal in fitted if signal}
        return SignalModels(shared, signals, fit_candidate_sources(training))
