"""Predict ratings by a Bayesian factorisation, corrected by the user's errors on recent and on similar items."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, History, Ints, Scale
from models.core.parts import Part
from models.features.taste import TasteSpace
from models.methods.baselines.biases import fit_biases
from models.methods.cascade.rating.factors import ITEM_BIAS, SIZE, USER_BIAS, Prior, factorise
from models.methods.cascade.rating.terms import PRIOR_MIX, USER_PENALTY, RatingProfile, fit_rating_profile, rating_terms
from models.methods.cascade.weighted_history import tried
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import ridge


class RatingModel(Part):
    """rating = mean + std·(mix·terms). The factorisation and the terms work on standardised ratings."""

    mean: float
    std: float
    items: ItemTable  # each item's posterior, the log of 1 + its number of ratings, and its plain bias
    item_prior: Prior
    user_prior: Prior
    noise: float
    content_bias: Floats  # from features to an item's bias
    mix: Floats  # a weight for each of the TERMS

    def with_items(self, items: Ints, features: csr_array, taste: TasteSpace) -> "RatingModel":
        """Return a copy in which the added items start at their prior. Trained ones keep what their ratings said."""
        added = np.flatnonzero(items >= len(self.items.trained))
        no_ratings = np.zeros(len(added))
        means = _item_side(taste.take(items[added]), no_ratings) @ self.item_prior.regression
        means[:, ITEM_BIAS] += features[added] @ self.content_bias
        variances = np.broadcast_to(self.item_prior.variances, means.shape)
        rows = np.column_stack([means, variances, no_ratings, no_ratings])
        return replace(self, items=self.items.with_rows(items[added], rows))

    def fold_in(self, history: History, taste_vectors: Floats) -> RatingProfile:
        """Return the user's rating profile. `taste_vectors` are those of the history's newest items."""
        kept = tried(history)
        if not kept.all():
            taste_vectors = taste_vectors[kept[len(history) - len(taste_vectors) :]]
            history = history.part_of(kept)
        items = self.items.take(history.items)
        items[:, USER_BIAS] = 1  # an unknown item comes as zeros
        ratings = (history.ratings - self.mean) / self.std
        prior = self.user_prior
        return fit_rating_profile(
            items, ratings, history.times, taste_vectors, prior.regression, prior.variances, self.noise
        )

    def estimates(self, profile: RatingProfile, items: Ints) -> Floats:
        """Return the factorisation's uncorrected estimates."""
        return self.items.take(items)[:, :SIZE] @ profile.vector

    def terms(self, profile: RatingProfile, items: Ints, taste: TasteSpace) -> Floats:
        """Return items × TERMS."""
        return rating_terms(profile, self.items.take(items), taste.take(items))

    def predict(self, profile: RatingProfile, items: Ints, taste: TasteSpace, scale: Scale) -> Floats:
        """Return the user's predicted rating of each item."""
        return self.ratings_from(self.terms(profile, items, taste), scale)

    def ratings_from(self, terms: Floats, scale: Scale) -> Floats:
        """Return the rating that each row of terms gives, within the scale."""
        # Not a matrix product, whose rounding would depend on how many items are asked for.
        standardised = (terms * self.mix).sum(axis=1, dtype=np.float64)
        return (self.mean + self.std * standardised).clip(scale.low, scale.high)


def fit_ratings(data: Dataset, taste: TasteSpace, features: csr_array) -> RatingModel | None:
    """Return the rating model with the prior mix, or None where no row has a rating."""
    if not data.has_ratings:
        return None
    rated = data.select(~np.isnan(data.ratings))
    counts = np.bincount(rated.items, minlength=data.n_items)
    least_std = max((data.scale.high - data.scale.low) / 20, 1e-9)
    std = max(float(rated.ratings.std(dtype=np.float64)), least_std)

    # The part of an item's bias that its attributes predict is taken out before factorising, and put back after.
    biases, residuals = fit_biases(rated, USER_PENALTY)
    mean_residuals = np.bincount(rated.items, residuals, data.n_items) / np.maximum(counts, 1)
    unshrunk_biases = (biases.items + mean_residuals) / std
    content_bias = ridge(features, unshrunk_biases[:, None], counts / (counts + 4), penalty=10.0)[:, 0]
    predicted_biases = features @ content_bias
    values = (rated.ratings - biases.mean) / std - predicted_biases[rated.items]

    vectors = taste.vectors.trained
    factorisation = factorise(
        csr_array((values, rated.items, rated.starts), shape=(data.n_users, data.n_items)),
        _user_side(data, vectors),
        _item_side(vectors, counts),
        start=0.3 * vectors,
        sweeps=int(np.clip(12e6 // len(rated), 6, 15)),  # more data needs fewer
    )
    items = np.column_stack([factorisation.items, np.log1p(counts), biases.items / std]).astype(np.float32)
    items[:, ITEM_BIAS] += predicted_biases
    return RatingModel(
        mean=biases.mean,
        std=std,
        items=ItemTable.of(items),
        item_prior=factorisation.item_prior,
        user_prior=factorisation.user_prior,
        noise=factorisation.noise,
        content_bias=content_bias,
        mix=np.array(PRIOR_MIX, np.float32),
    )


def _user_side(data: Dataset, vectors: Floats) -> Floats:
    """Return each user's side features: the shrunk mean of their items in taste space, their activity, and a 1."""
    is_tried = tried(data).astype(np.float32)
    lengths = np.bincount(data.users, is_tried, data.n_users)
    chosen = csr_array((is_tried, data.items, data.starts), shape=(data.n_users, data.n_items))
    mean_vectors = (chosen @ vectors) / (lengths + 2)[:, None]
    return np.column_stack([mean_vectors, np.log1p(lengths) / 4, np.ones(len(lengths))]).astype(np.float32)


def _item_side(vectors: Floats, counts: Ints | Floats) -> Floats:
    """Return each item's side features: its vector in taste space, its popularity, and a 1.

    Scaled down, the vectors are regularised harder: an item's own few likes helped to place it.
    """
    return np.column_stack([0.05 * vectors, np.log1p(counts) / 4, np.ones(len(vectors))]).astype(np.float32)
