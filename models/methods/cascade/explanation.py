"""Explain a score by the history items and the attributes that raised it the most.

The neighbourhood, taste, affinity and content signals are sums over the history, and the content signal is also a sum
over the item's features. A term's contribution is its size times the ranker's slope in that signal.
"""

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation
from models.features.taste import RANK
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signals import similarity
from models.methods.cascade.signals.content_neighbours import CLOSE, LOOSE, Features, overlaps
from models.methods.cascade.signals.signal_models import RATED_SIGNALS
from models.methods.cascade.signals.similarity import AFFINITY, CONTENT, SVM, TASTE
from models.methods.cascade.signals.weighted_history import ALL, LIKED, N_VIEWS
from models.methods.cascade.user_context import UserContext
from models.numerics.kernels import kernel
from models.numerics.sparse import Graph
from models.numerics.svm import rbf_of_cosines
from models.ranking.contributions import strongest_contributions, strongest_labels

_EASE = RATED_SIGNALS.index("ease: all")
_SEQUENCE = RATED_SIGNALS.index("sequence: all")
_N_SHARED = similarity.N_SIGNALS  # both rankers' signals start with these


def explain(context: UserContext, rated_ranker: Ranker, unrated_ranker: Ranker, items: Ints) -> list[Explanation]:
    """Return an explanation for each item, for a user who has at least one like."""
    similarity_signals, _ = context.similarity_signals(items)
    rated = context.similarity.is_rated(items)
    unrated = ~rated
    rated_signals = context.rated_signals(items[rated], similarity_signals[rated])
    unrated_signals = context.unrated_signals(items[unrated], similarity_signals[unrated])
    unrated_slopes = unrated_ranker.slopes(unrated_signals)
    slopes = np.zeros((len(items), len(RATED_SIGNALS)), np.float32)
    slopes[rated] = rated_ranker.slopes(rated_signals)
    slopes[unrated, :_N_SHARED] = unrated_slopes[:, :_N_SHARED]

    history = context.history
    features = context.similarity.features(items)
    by_history_item = _history_contributions(context, items, features, slopes)
    if unrated.any():
        by_history_item[np.ix_(unrated, history.liked_rows)] += _content_neighbour_contributions(
            context, features.rows(unrated), unrated_signals[:, _N_SHARED:], unrated_slopes[:, _N_SHARED:]
        )
    by_history_item *= history.weights[:, ALL] > 0  # an outright dislike is never given as a reason
    explanations = strongest_contributions(history.items, by_history_item)

    by_feature = _feature_contributions(context, features, slopes)
    rows = np.repeat(np.arange(len(items)), by_feature.shape[1])
    label = context.similarity.taste.content.label
    attributes = strongest_labels(rows, features.columns.ravel(), by_feature.ravel(), len(items), label)
    return [Explanation(found.items, labels) for found, labels in zip(explanations, attributes, strict=True)]


def _views_of(slopes: Floats, signal: int) -> Floats:
    """Return items × views: the slopes in the signal whose first view is in this column."""
    return slopes[:, signal : signal + N_VIEWS]


def _history_contributions(context: UserContext, items: Ints, features: Features, slopes: Floats) -> Floats:
    """Return items × history rows: what each row adds to each score, through every signal that sums over rows."""
    history = context.history
    models = context.models

    def slopes_by_row(signal: int, profile_lengths: Floats | float = 1.0) -> Floats:
        """Items × history rows: how much the score rises with the similarity of the two in one signal."""
        return _views_of(slopes, signal) / profile_lengths @ history.weights.T

    taste_cosines = models.similarity.taste.take(items) @ context.history_vectors.T
    taste_lengths = np.linalg.norm(history.weights.T @ context.history_vectors, axis=1)
    contributions = slopes_by_row(TASTE, taste_lengths + 1e-6) * taste_cosines

    history_features = models.similarity.features(history.items)
    content_cosines = overlaps(features, history_features, len(context.profile.content))
    along_profile = (context.profile.content[history_features.columns] * history_features.values[..., None]).sum(axis=1)
    content_lengths = (along_profile * history.weights).sum(axis=0)
    contributions += slopes_by_row(CONTENT, content_lengths + 1e-6) * content_cosines

    targets = models.similarity.targets.take(items)[:, :RANK]
    sources = models.similarity.sources.take(history.items)
    contributions += slopes_by_row(AFFINITY) * (targets @ sources.T)

    contributions += slopes_by_row(_EASE) * _links(models.collaborative.ease.arrays, history.items, items)
    contributions += slopes_by_row(_SEQUENCE) * _links(models.collaborative.sequence.arrays, history.items, items)

    densities = context.svm().weights * rbf_of_cosines(taste_cosines[:, history.liked_rows], context.svms.gamma)
    density_shares = densities / (densities.sum(axis=1, keepdims=True) + 1e-30)
    contributions[:, history.liked_rows] += slopes[:, [SVM]] * density_shares
    return contributions


def _content_neighbour_contributions(
    context: UserContext, features: Features, signals: Floats, slopes: Floats
) -> Floats:
    """Return unrated items × likes, given the items' content neighbour signals and the slopes in them."""
    liked_features = context.similarity.features(context.liked)
    cosines = context.similarity.content_neighbours.similarities(features, liked_features)
    contributions = np.zeros_like(cosines)
    for signal, power in ((CLOSE, 4), (LOOSE, 2)):
        norms = signals[:, [signal]] + 1e-6
        contributions += slopes[:, [signal]] * cosines**power / norms ** (power - 1)
    return contributions


def _feature_contributions(context: UserContext, features: Features, slopes: Floats) -> Floats:
    """Return what each feature of each item adds to its score. Only features that the history shares count.

    A feature works through the content signal, and through where it moves the item in taste space.
    """
    profile = context.profile
    in_profile = profile.content[features.columns]  # items × features × views
    feature_slopes = np.einsum("ifv,iv->if", in_profile, _views_of(slopes, CONTENT))
    projection = context.similarity.taste.projection
    if len(projection):
        best_directions = _views_of(slopes, TASTE) @ profile.taste + slopes[:, [SVM]] * profile.taste[LIKED]
        feature_slopes += np.einsum("ifr,ir->if", projection[features.columns], best_directions)
    is_shared = in_profile[..., ALL] != 0
    return feature_slopes * features.values * is_shared


@kernel
def _links(graph: Graph, history: Ints, items: Ints) -> Floats:
    """Return items × history rows: the graph's weight from each history item to each item."""
    starts, columns, values = graph
    n_trained = len(starts) - 1
    # The rows of the links count from 1, so that 0 can stand for an item that was not asked for.
    links = np.zeros((len(items) + 1, len(history)), np.float32)
    row_of_item = np.zeros(n_trained, np.int32)
    for at in range(len(items)):
        if items[at] < n_trained:
            row_of_item[items[at]] = at + 1
    for history_row in range(len(history)):
        source = history[history_row]
        if source < n_trained:
            for entry in range(starts[source], starts[source + 1]):
                links[row_of_item[columns[entry]], history_row] = values[entry]
    return links[1:]
