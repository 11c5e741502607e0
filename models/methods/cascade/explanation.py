"""Explain a score by the history items and the attributes that raised it the most."""

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation
from models.methods.cascade.catalogue import Features
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signal_models import SignalModels
from models.methods.cascade.user_context import Candidates, UserContext
from models.ranking.contributions import strongest_contributions, strongest_labels


def explain(models: SignalModels, ranker: Ranker, user: UserContext, items: Ints) -> list[Explanation]:
    """Return an explanation for each item. Each signal says what each history item adds through it."""
    candidates = Candidates(user, items)
    slopes = ranker.slopes(models.compute(user, candidates)).T
    contributions = np.zeros_like(candidates.cosines)
    for signal in models.signals.values():
        own_slopes, slopes = np.split(slopes, [len(signal.outputs)])
        contributions += signal.explain(user, candidates, own_slopes)
    contributions[user.weighted.view("all") == 0] = 0  # an outright dislike is never given as a reason
    by_history = strongest_contributions(user.weighted.items, contributions.T)

    catalogue = user.shared.catalogue
    features = catalogue.features(items)
    by_feature = _shared_features(user, features, contributions)
    rows = np.repeat(np.arange(len(items)), by_feature.shape[1])
    label = catalogue.taste.content.label
    attributes = strongest_labels(rows, features.columns.ravel(), by_feature.ravel(), len(items), label)
    return [Explanation(found.items, labels) for found, labels in zip(by_history, attributes, strict=True)]


def _shared_features(user: UserContext, features: Features, contributions: Floats) -> Floats:
    """Return a weight for each feature of each item: how much it has it in common with the items that raised it."""
    history_features = user.shared.catalogue.features(user.weighted.items)
    distinct, slots = np.unique(np.vstack([features.columns, history_features.columns]), return_inverse=True)
    item_slots, history_slots = np.split(slots.reshape(-1, features.columns.shape[1]), [len(features.columns)])
    in_history = np.zeros((len(history_slots), len(distinct)), np.float32)
    np.add.at(in_history, (np.arange(len(history_slots))[:, None], history_slots), history_features.values)
    in_reasons = np.maximum(contributions, 0).T @ in_history
    return features.values * np.take_along_axis(in_reasons, item_slots, axis=1)
