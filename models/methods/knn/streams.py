"""`xstreams` (Siddiqui and others, 2014) and `cfstream`: neighbours within a sliding window, for tastes that drift."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from models.core.data import Attributes, Bools, Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores, lookup, top
from models.core.params import Param, Params
from models.core.requirements import need_times, rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.content_profiles import ContentProfiles, fit_content_profiles
from models.methods.knn.similarity import OverlapIndex, Similarity
from models.methods.knn.users import NEIGHBOURS, deviations_from_means
from models.methods.knn.votes import NeighbourProfile, has_other_items, weighted_values
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries, rows_by_user

STEPS = 24  # in the data's span, unless a step is given


class Stream(Model):
    """Predicts from the users whose recent ratings, and the attributes of whose recent likes, are most like the user's.

    sim = weight·cos(content profiles) + (1 − weight)·cos(rating vectors), both within the window.
    r(u, i) = mean(u) + Σ sim·(r(v, i) − mean(v)) / Σ sim, over those of the nearest users who rated i.
    """

    base_rates: BaseRates
    start: float  # the window holds what is newer; it moves when the model is retrained
    step: float
    index: OverlapIndex
    deviations: CsrArrays  # by user
    ones: Floats  # a 1 for each deviation, to sum the weights of each item's raters
    content: ContentProfiles | None
    content_weight: float
    neighbours: int

    def fold_in(self, history: History) -> Profile:
        # A history without any time, such as an anonymous visitor's, is taken to be current.
        undated = np.isnan(history.times).all()
        recent = history if undated else history.part_of(history.times > self.start)
        profile = _StreamProfile(self, recent)
        if not len(profile.nearest) or not len(profile.sources):
            return self.base_rates.fallback(recent)
        return profile

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        if not self.content:
            return self
        return replace(self, content=self.content.with_items(items, attributes))

    def report(self) -> dict[str, Any]:
        return {"window": {"start": self.start, "step": self.step, "ratings": len(self.ones)}}


class _StreamProfile(NeighbourProfile):
    def __init__(self, model: Stream, history: History) -> None:
        self.model = model
        self.history = history
        self.sources, self.ratings = model.base_rates.ratings(history)
        comparison = model.index.compare(self.sources, self.ratings)
        self.weights = (1 - model.content_weight) * comparison.similarities
        if model.content:
            content_similarities = model.content.users @ model.content.of(history.liked)
            self.weights += model.content_weight * content_similarities
        useful = (self.weights > 0) & has_other_items(model.index, comparison)
        self.nearest = top(self.weights, useful, model.neighbours)

        weights = self.weights[self.nearest]
        n_items = model.base_rates.n_items
        rated = CsrArrays(model.deviations.starts, model.deviations.columns, model.ones)
        self.total_weights = neighbour_scores(rated, self.nearest, weights, n_items)
        totals = neighbour_scores(model.deviations, self.nearest, weights, n_items)
        self.mean_deviations = totals / (self.total_weights + np.float32(1e-30))

    def candidates(self, eligible: Bools) -> Ints:
        rated_by_neighbours = self.total_weights[: len(eligible)] > 0
        return top(self.mean_deviations, eligible[: len(rated_by_neighbours)] & rated_by_neighbours)

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        ratings = self.ratings.mean() + lookup(self.mean_deviations, items)
        rated_by_neighbours = lookup(self.total_weights, items) > 0
        return np.where(rated_by_neighbours, ratings, self.model.base_rates.baseline(self.history, items))

    def neighbour_contributions(self, items: Ints) -> Entries:
        return weighted_values(self.model.deviations, self.nearest, self.weights, items)

    def similarity_contributions(self) -> Entries:
        """A like's part in the content similarity is taken as the similarity that it would give alone."""
        model = self.model
        their_ratings = entries(model.index.by_column, self.sources).in_columns(self.nearest).toarray()
        norms = np.linalg.norm(self.ratings) * model.index.norms[self.nearest] + 1e-30
        parts = (1 - model.content_weight) * self.ratings[:, None] * their_ratings / norms
        liked = np.isin(self.sources, self.history.liked)
        if model.content and liked.any():
            alone = model.content.of_each(self.sources[liked]) @ model.content.users[self.nearest].T
            parts[liked] += model.content_weight * alone / len(alone)
        sources, neighbours = np.nonzero(parts)
        return Entries(sources, self.nearest[neighbours], parts[sources, neighbours], len(parts))


def _window(times: Floats, n_steps: int, step: float | None) -> tuple[float, float]:
    """Return the time after which ratings count, and the seconds in a step."""
    first, last = np.nanquantile(times, [0.01, 1]).tolist()  # a stray early time must not stretch the steps
    if step:
        return last - n_steps * step, step
    step = max((last - first) / STEPS, 1.0)
    # After a long silence, a few new ratings must not push out all the others. So the window holds at least half
    # the share of the ratings that its length suggests.
    least_share = min(n_steps / STEPS / 2, 1)
    latest_start = float(np.nanquantile(times, 1 - least_share)) - 1e-3
    return min(last - n_steps * step, latest_start), step


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    need_times(rated)
    start, step = _window(rated.times, params["window"], params["step"])
    window = data.select(data.times > start)
    recent = rated_rows(window)
    content_weight = params.get("weight", 0.0)
    return Stream(
        base_rates=BaseRates.for_rating(window),
        start=start,
        step=step,
        index=OverlapIndex.of(rows_by_user(recent, recent.ratings), data.n_items, Similarity("vector")),
        deviations=rows_by_user(recent, deviations_from_means(recent)),
        ones=np.ones(len(recent), np.float32),
        content=fit_content_profiles(window) if content_weight else None,
        content_weight=content_weight,
        neighbours=params["neighbours"],
    )


_WINDOW = (
    Param("window", int, 12, "How many of the latest time steps count.", 1, 10_000),
    Param("step", float, None, f"The seconds in a time step; by default 1/{STEPS} of the data's span.", 0.001, 1e10),
    replace(NEIGHBOURS, default=20),
)
XSTREAMS = Method(
    "xstreams",
    "Neighbours by recent ratings and by the attributes of recent likes: follows tastes that change.",
    _fit,
    (*_WINDOW, Param("weight", float, 0.33, "The share of content in the similarity; the rest is ratings.", 0, 1)),
)
CFSTREAM = Method("cfstream", "Neighbours by recent ratings alone: follows change without attributes.", _fit, _WINDOW)
