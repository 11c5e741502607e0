"""Which history items and attributes raised an item's score.

The neighbourhood, taste, affinity and content signals are sums over the history, and the content signal is also a sum
over the item's features. A term's contribution is its size times the blend's slope for that signal.
"""

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation
from models.features.taste import RANK
from models.methods.cascade.ranker import Blend
from models.methods.cascade.signals.content_neighbours import CLOSE, LOOSE, overlaps
from models.methods.cascade.signals.signal_models import SIGNALS, UNRATED_SIGNALS, Reading
from models.methods.cascade.signals.similarity import AFFINITY, CONTENT, SVM, TASTE
from models.methods.cascade.signals.weighted_history import VIEWS
from models.numerics.kernels import kernel

REASONS = 3
EASE, SEQUENCE = SIGNALS.index("ease: all"), SIGNALS.index("sequence: all")
KIN = UNRATED_SIGNALS.index("kin: nearest like")  # the signals before it are those of every item


def explain(reading: Reading, rated_blend: Blend, unrated_blend: Blend, items: Ints) -> list[Explanation]:
    likeness, interest, crowd = reading.similarity, reading.interest, reading.evidence.collaborative
    vectors, rated = likeness.taste.take(items), likeness.is_rated(items)
    signals, slopes = reading.likeness_signals(items)[0], np.zeros((len(items), len(SIGNALS)), np.float32)
    slopes[rated] = rated_blend.slopes(reading.signals(items[rated], signals[rated]))
    unrated_signals = reading.unrated_signals(items[~rated], signals[~rated])
    unrated_slopes = unrated_blend.slopes(unrated_signals)
    slopes[~rated, :KIN] = unrated_slopes[:, :KIN]

    def pull(first: int, lengths: Floats | float = 1.0) -> Floats:
        """Items × history: how much the score rises with the similarity of the two in one signal."""
        return slopes[:, first : first + len(VIEWS)] / lengths @ interest.weights.T

    (columns, values), (own_columns, own_values) = likeness.features(items), likeness.features(interest.items)
    shares = overlaps((columns, values), (own_columns, own_values), len(reading.outlook.content))
    content_lengths = (reading.outlook.content[own_columns] * own_values[..., None]).sum(axis=1) * interest.weights
    cosines = vectors @ reading.vectors.T
    by_item = pull(TASTE, np.linalg.norm(interest.weights.T @ reading.vectors, axis=1) + 1e-6) * cosines
    by_item += pull(CONTENT, content_lengths.sum(axis=0) + 1e-6) * shares
    targets, sources = likeness.traits.take(items)[:, :RANK], likeness.sources.take(interest.items)
    by_item += pull(AFFINITY) * (targets @ sources.T)
    for first, graph in ((EASE, crowd.ease), (SEQUENCE, crowd.sequence)):
        by_item += pull(first) * _links(graph.starts, graph.columns, graph.values, interest.items, items)
    liked = interest.liked
    if len(liked):
        support = reading.svm().weights * np.exp(2 * reading.svms.gamma * (cosines[:, liked] - 1))
        by_item[:, liked] += slopes[:, [SVM]] * support / (support.sum(axis=1, keepdims=True) + 1e-30)
    if len(liked) and not rated.all():
        kin = likeness.kinship.resemblance((columns[~rated], values[~rated]), (own_columns[liked], own_values[liked]))
        for signal, power in ((KIN + CLOSE, 4), (KIN + LOOSE, 2)):
            norms = unrated_signals[:, [signal]] + 1e-6
            by_item[np.ix_(~rated, liked)] += unrated_slopes[:, [signal]] * kin**power / norms ** (power - 1)
    by_item *= interest.weights[:, 0] > 0

    # A feature works through the content signal, and through where it moves the item in taste space.
    shared = reading.outlook.content[columns]
    by_feature = np.einsum("ifv,iv->if", shared, slopes[:, CONTENT : CONTENT + len(VIEWS)])
    if len(likeness.taste.projection):
        aims = (
            slopes[:, TASTE : TASTE + len(VIEWS)] @ reading.outlook.taste + slopes[:, [SVM]] * reading.outlook.taste[1]
        )
        by_feature += np.einsum("ifr,ir->if", likeness.taste.projection[columns], aims)
    by_feature *= values * (shared[..., 0] != 0)

    label = likeness.taste.content.label
    return [
        Explanation(tuple(sources), tuple(dict.fromkeys(map(label, features))))
        for sources, features in zip(
            _strongest(by_item, np.broadcast_to(interest.items, by_item.shape)),
            _strongest(by_feature, columns),
            strict=True,
        )
    ]


def _strongest(contributions: Floats, names: Ints) -> list[list[int]]:
    """For each row, the names of its largest positive contributions."""
    rows, best = np.arange(len(names))[:, None], np.argsort(-contributions, axis=1)[:, :REASONS]
    counts = (contributions[rows, best] > 0).sum(axis=1).tolist()
    return [row[:count] for row, count in zip(names[rows, best].tolist(), counts, strict=True)]


@kernel
def _links(starts: Ints, columns: Ints, values: Floats, history: Ints, items: Ints) -> Floats:
    """Items × history: the graph's weight from each history item to each item."""
    links, places = np.zeros((len(items) + 1, len(history)), np.float32), np.zeros(len(starts), np.int32)
    for at in range(len(items)):
        places[min(items[at], len(starts) - 1)] = at + 1
    for row in range(len(history)):
        if history[row] < len(starts) - 1:
            for entry in range(starts[history[row]], starts[history[row] + 1]):
                links[places[columns[entry]], row] = values[entry]
    return links[1:]
