"""Signals of how similar an item is to the history. They need no rating of the item, so they also rank unrated ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Bools, Dataset, Floats, Ints
from models.core.parts import Part
from models.features.content import Content
from models.features.taste import RANK, TasteSpace, taste_space
from models.methods.cascade.signals.affinity import fit_affinity
from models.methods.cascade.signals.closeness import Closeness
from models.methods.cascade.signals.content_neighbours import (
    ContentNeighbours,
    Features,
    fit_content_neighbours,
    strongest_features,
)
from models.methods.cascade.signals.profile_vectors import USER_SIGNALS, ProfileVectors, sum_history
from models.methods.cascade.signals.weighted_history import ALL, LAST_3, LAST_15, LIKED, N_VIEWS, VIEWS, WeightedHistory
from models.numerics.item_table import ItemTable
from models.numerics.kernels import brief_kernel
from models.numerics.linear_algebra import four_products, ridge

SIGNALS = (
    *(f"taste: {view}" for view in VIEWS),
    *(f"affinity: {view}" for view in VIEWS),
    *(f"content: {view}" for view in VIEWS),
    "svm",
    "nearest like",
    "predicted popularity",  # the log of the likes that the item's attributes predict
    "content clarity",  # how clearly its attributes point one way in taste space
    *USER_SIGNALS,
)
N_SIGNALS = len(SIGNALS)
TASTE = SIGNALS.index("taste: all")
AFFINITY = SIGNALS.index("affinity: all")
CONTENT = SIGNALS.index("content: all")
SVM = SIGNALS.index("svm")
_NEAREST_LIKE = SIGNALS.index("nearest like")
_PREDICTED_POPULARITY = SIGNALS.index("predicted popularity")
_CLARITY = SIGNALS.index("content clarity")
_USER = SIGNALS.index(USER_SIGNALS[0])

# The columns of `SimilaritySignals.targets` that follow the target vector.
_BIAS_COLUMN = RANK
_POPULARITY_COLUMN = RANK + 1
_CLARITY_COLUMN = RANK + 2


class SimilaritySignals(Part):
    """Every item's vectors in the taste, affinity and content spaces.

    An unrated item's affinity vectors are those that its attributes predict.
    """

    taste: TasteSpace
    rated: Bools  # at training; the last entry stands for every item added since
    sources: ItemTable  # affinity's source vectors
    targets: ItemTable  # affinity's target vectors and biases, then predicted popularity and content clarity
    regression: Floats  # from features to source, target and predicted popularity
    feature_columns: ItemTable
    feature_values: ItemTable
    content_neighbours: ContentNeighbours

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "SimilaritySignals":
        """Return a copy in which these items are added or edited. Rated ones keep the affinity that they learned."""
        matrix = self.taste.content.encode(attributes)
        features = strongest_features(matrix, width=self.feature_values.trained.shape[1])
        sources, targets = _predict_from_content(self.taste, matrix, self.regression)
        rated = self.is_rated(items)
        sources[rated] = self.sources.take(items[rated])
        learned = slice(_BIAS_COLUMN + 1)
        targets[rated, learned] = self.targets.take(items[rated])[:, learned]
        return replace(
            self,
            taste=self.taste.with_features(items, matrix),
            sources=self.sources.with_rows(items, sources),
            targets=self.targets.with_rows(items, targets),
            feature_columns=self.feature_columns.with_rows(items, features.columns),
            feature_values=self.feature_values.with_rows(items, features.values),
            content_neighbours=self.content_neighbours.with_items(items[~rated], features.rows(~rated)),
        )

    def is_rated(self, items: Ints) -> Bools:
        """Return whether each item had a row at training."""
        return self.rated.take(items, mode="clip")

    def features(self, items: Ints) -> Features:
        """Return the items' strongest content features."""
        return Features(self.feature_columns.take(items), self.feature_values.take(items))

    def profile_vectors(self, history: WeightedHistory, vectors: Floats) -> ProfileVectors:
        """Sum up a history. `vectors` are its items' in taste space."""
        sources = self.sources.take(history.items)
        features = self.features(history.items)
        popularity = self.targets.take(history.items)[:, _POPULARITY_COLUMN].copy()
        return sum_history(history.weights, vectors, sources, features, popularity, self.content_neighbours.n_features)

    def signals(self, profile: ProfileVectors, items: Ints, vectors: Floats, closeness: Closeness) -> Floats:
        """Return items × SIGNALS. `vectors` are the items' in taste space."""
        return _signals(profile, vectors, self.targets.take(items), self.features(items), closeness)


def fit_similarity(data: Dataset, ages: Floats, content: Content, matrix: csr_array, seed: int) -> SimilaritySignals:
    """Fit the taste space, affinity and the content neighbours. `matrix` holds the items' features."""
    taste = taste_space(data, content, matrix, seed)
    learned_sources, learned_targets, biases = fit_affinity(data, ages, 0.5 * taste.vectors.trained, seed)
    rated = np.bincount(data.items, minlength=data.n_items) > 0
    likes = np.bincount(data.items, data.likes, data.n_items)
    popularity = np.log1p(likes)
    if rated.any():
        popularity -= popularity[rated].mean()

    learned_vectors = np.hstack([learned_sources, learned_targets])
    to_vectors = ridge(matrix, learned_vectors, likes / (likes + 5), penalty=1.0, steps=10)
    to_popularity = ridge(matrix, popularity[:, None], rated.astype(np.float32), penalty=2.0, steps=12)
    regression = np.hstack([to_vectors, to_popularity])

    sources, targets = _predict_from_content(taste, matrix, regression)
    sources[rated] = learned_sources[rated]
    targets[rated, :RANK] = learned_targets[rated] + 0.5 * targets[rated, :RANK]
    targets[rated, _BIAS_COLUMN] = biases[rated]
    features = strongest_features(matrix)
    return SimilaritySignals(
        taste=taste,
        rated=np.append(rated, False),
        sources=ItemTable.of(sources),
        targets=ItemTable.of(targets),
        regression=regression,
        feature_columns=ItemTable.of(features.columns),
        feature_values=ItemTable.of(features.values),
        content_neighbours=fit_content_neighbours(data, matrix, features, seed),
    )


def _predict_from_content(taste: TasteSpace, matrix: csr_array, regression: Floats) -> tuple[Floats, Floats]:
    """Return rows for the tables of sources and of targets, from the items' features alone."""
    sources, target_vectors, popularity = np.split(matrix @ regression, [RANK, 2 * RANK], axis=1)
    biases = np.zeros_like(popularity)
    clarity = np.linalg.norm(matrix @ taste.projection, axis=1)
    targets = np.column_stack([target_vectors, biases, popularity, clarity])
    return sources.astype(np.float32), targets.astype(np.float32)


@brief_kernel
def _signals(
    profile: ProfileVectors, vectors: Floats, targets: Floats, features: Features, closeness: Closeness
) -> Floats:
    taste, affinity, content, user_signals = profile
    columns, values = features
    svm_scores, nearest_like, _ = closeness
    signals = np.empty((len(vectors), N_SIGNALS), np.float32)
    for item in range(len(vectors)):
        cosines = four_products(taste, vectors, item)
        affinities = four_products(affinity, targets, item)
        for view in range(N_VIEWS):
            signals[item, TASTE + view] = cosines[view]
            signals[item, AFFINITY + view] = affinities[view] + targets[item, _BIAS_COLUMN]

        with_all = with_liked = with_last_3 = with_last_15 = np.float32(0)
        for at in range(columns.shape[1]):
            feature = np.uint32(columns[item, at])
            value = values[item, at]
            with_all += value * content[feature, ALL]
            with_liked += value * content[feature, LIKED]
            with_last_3 += value * content[feature, LAST_3]
            with_last_15 += value * content[feature, LAST_15]
        signals[item, CONTENT + ALL] = with_all
        signals[item, CONTENT + LIKED] = with_liked
        signals[item, CONTENT + LAST_3] = with_last_3
        signals[item, CONTENT + LAST_15] = with_last_15

        signals[item, SVM] = svm_scores[item]
        signals[item, _NEAREST_LIKE] = nearest_like[item]
        signals[item, _PREDICTED_POPULARITY] = targets[item, _POPULARITY_COLUMN]
        signals[item, _CLARITY] = targets[item, _CLARITY_COLUMN]
        for at in range(len(user_signals)):
            signals[item, _USER + at] = user_signals[at]
    return signals
