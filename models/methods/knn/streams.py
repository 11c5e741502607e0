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
from models.methods.knn.similarity import Index, Similarity
from models.methods.knn.summaries import Summaries, fit_summaries
from models.methods.knn.users import NEIGHBOURS, from_user_means
from models.methods.knn.votes import Voted, has_more, votes_of
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries, rows_by_user

STEPS = 24  # in the data's span, unless a step is given


class Stream(Model):
    """sim = weight·cos(content profiles) + (1 − weight)·cos(rating vectors), both within the window.

    r(u, i) = mean(u) + Σ sim·(r(v, i) − mean(v)) / Σ sim, over those of the nearest users who rated i.
    """

    prior: BaseRates
    start: float  # the window holds what is newer; it moves when the model is retrained
    step: float
    index: Index
    deviations: CsrArrays  # by user
    ones: Floats  # one for each deviation
    summaries: Summaries | None
    weight: float
    neighbours: int

    def fold_in(self, history: History) -> Profile:
        # A history without any time, such as an anonymous visitor's, is taken to be current.
        recent = history.part_of((history.times > self.start) | np.isnan(history.times).all())
        profile = _Window(self, recent)
        return profile if len(profile.nearest) and len(profile.sources) else self.prior.fallback(recent)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        return replace(self, summaries=self.summaries.with_items(items, attributes)) if self.summaries else self

    def report(self) -> dict[str, Any]:
        return {"window": {"start": self.start, "step": self.step, "ratings": len(self.ones)}}


class _Window(Voted):
    def __init__(self, model: Stream, history: History) -> None:
        self.model, self.history = model, history
        self.sources, self.ratings = model.prior.ratings(history)
        comparison = model.index.compare(self.sources, self.ratings)
        self.weights = (1 - model.weight) * comparison.weights
        if model.summaries:
            self.weights += model.weight * (model.summaries.users @ model.summaries.of(history.liked))
        self.nearest = top(self.weights, (self.weights > 0) & has_more(model.index, comparison), model.neighbours)
        rows, say, count = model.deviations, self.weights[self.nearest], len(model.prior.popularity)
        self.mass = neighbour_scores(CsrArrays(rows.starts, rows.columns, model.ones), self.nearest, say, count)
        self.shifts = neighbour_scores(rows, self.nearest, say, count) / (self.mass + np.float32(1e-30))

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.shifts, eligible[: len(self.mass)] & (self.mass[: len(eligible)] > 0))

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        voted = self.ratings.mean() + lookup(self.shifts, items)
        return np.where(lookup(self.mass, items) > 0, voted, self.model.prior.baseline(self.history, items))

    def votes(self, items: Ints) -> Entries:
        return votes_of(self.model.deviations, self.nearest, self.weights, items)

    def agreements(self) -> Entries:
        """A like's part in the content similarity is taken as the similarity that it would give alone."""
        model, near = self.model, self.nearest
        theirs = entries(model.index.by_column, self.sources).in_columns(near).toarray()
        norms = np.linalg.norm(self.ratings) * model.index.norms[near] + 1e-30
        parts = (1 - model.weight) * self.ratings[:, None] * theirs / norms
        if model.summaries and (liked := np.isin(self.sources, self.history.liked)).any():
            alone = model.summaries.of_each(self.sources[liked]) @ model.summaries.users[near].T
            parts[liked] += model.weight * alone / len(alone)
        sources, users = np.nonzero(parts)
        return Entries(sources, near[users], parts[sources, users], len(parts))


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    need_times(rated)
    first, last = np.nanquantile(rated.times, [0.01, 1]).tolist()  # a stray early time must not stretch the steps
    step = params["step"] or max((last - first) / STEPS, 1.0)
    start, weight = last - params["window"] * step, params.get("weight", 0.0)
    if not params["step"]:  # after a long silence, a few new ratings must not push out all the others
        start = min(start, float(np.nanquantile(rated.times, max(1 - params["window"] / STEPS / 2, 0))) - 1e-3)
    window = data.select(data.times > start)
    recent = rated_rows(window)
    return Stream(
        BaseRates.for_rating(window),
        start,
        step,
        Index.of(rows_by_user(recent, recent.ratings), data.n_items, Similarity("vector")),
        rows_by_user(recent, from_user_means(recent)),
        np.ones(len(recent), np.float32),
        fit_summaries(window) if weight else None,
        weight,
        params["neighbours"],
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
