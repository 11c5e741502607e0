"""`switching`: each user gets the member that does best on their own held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np

from cascade_errors import MethodError
from models.core.data import Attributes, Bools, Dataset, Floats, History, Ints, undated_first
from models.core.method import Explanation, Method, Model, Profile, Run, Scores
from models.core.params import Param, Params
from models.methods.hybrids.members import Hybrid, MembersParam
from models.ranking.ordering import rank
from models.validation.metrics import ndcg

_DEPTH = 100  # one user's few likes rarely reach a top ten, so lists are judged deeper
_SAMPLE = 300  # the users on whom each member's overall result is measured
_PRIOR_ROWS = 3.0  # a member's overall result counts like this many of the user's own held-out rows


class Switching(Hybrid):
    """Serves each user with the member that does best on the newest fifth of their history.

    The members have seen the user's rows, so they are judged by copies that were fitted without the held-out rows.
    That happens on request, so the choice follows the history.
    """

    validation_models: list[Model]  # each member, fitted without the held-out rows
    by_error: bool  # whether members are judged by MAE, not by nDCG
    overall_results: Floats  # each member's mean result over a sample of users

    def fold_in(self, history: History) -> Profile:
        @cache
        def profile_of(member: int) -> Profile:
            return self.members[member].fold_in(history)

        results, n_rows = self.validate(history)
        totals = n_rows * results + _PRIOR_ROWS * self.overall_results
        best_first = np.argsort(-totals, kind="stable").tolist()
        # The best member that can use the history, or else the last.
        for chosen in best_first:
            if not profile_of(chosen).fallback:
                break
        others = [self.members[member] for member in best_first if member != chosen]
        profile = _SwitchingProfile(profile_of(chosen), others, history)
        profile.fallback = self.fallback(history, chosen, profile_of)
        return profile

    def validate(self, history: History) -> tuple[Floats, int]:
        """Return each member's nDCG or negated MAE on the history's held-out rows, and the number of those rows."""
        held = _held_out(history)
        usable = ~np.isnan(history.ratings) if self.by_error else history.likes > 0
        judged = held & usable
        if not judged.any():
            return np.zeros(len(self.members)), 0
        earlier = history.part_of(~held)
        profiles = [model.fold_in(earlier) for model in self.validation_models]
        items = history.items[judged]
        if self.by_error:
            predicted = np.array([profile.predict(items) for profile in profiles])
            errors = np.abs(predicted - history.ratings[judged])
            return -errors.mean(axis=1), len(items)

        eligible = ~self._mask(earlier.items)
        wanted = self._mask(items)
        results = []
        for profile in profiles:
            listed = rank(profile, profile.candidates(eligible)).items
            results.append(ndcg(wanted[listed], len(items), _DEPTH))
        return np.array(results), len(items)

    def _mask(self, items: Ints) -> Bools:
        mask = np.zeros(self.n_items, bool)
        mask[items[items < self.n_items]] = True
        return mask

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        models = [model.with_items(items, attributes) for model in self.validation_models]
        return replace(super().with_items(items, attributes), validation_models=models)

    def report(self) -> dict[str, Any]:
        results = np.abs(self.overall_results).tolist()
        return {"members": dict(zip(self.names, results, strict=True))}


@dataclass
class _SwitchingProfile(Profile):
    """Lists as the chosen member does. If that predicts no ratings, they come from the best member that does."""

    chosen: Profile
    others: list[Model]  # the best first
    history: History

    def candidates(self, eligible: Bools) -> Ints:
        return self.chosen.candidates(eligible)

    def score(self, items: Ints) -> Scores:
        return self.chosen.score(items)

    def explain(self, items: Ints) -> list[Explanation]:
        return self.chosen.explain(items)

    def predict(self, items: Ints) -> Floats | None:
        ratings = self.chosen.predict(items)
        for other in self.others:
            if ratings is None:
                ratings = other.fold_in(self.history).predict(items)
        return ratings


def _held_out(history: History) -> Bools:
    """Mark the newest fifth of a history, or nothing if it has fewer than three rows."""
    held = np.zeros(len(history), bool)
    if len(history) < 3:
        return held
    times = undated_first(history.times)
    oldest_first = np.lexsort((_tie_breakers(history.items), times))
    count = round(len(history) / 5)
    held[oldest_first[-count:]] = True
    return held


def _tie_breakers(items: Ints) -> Ints:
    """Hash each item with a salt from the whole history, so that users with equal times hold out different items."""
    hashes = (items.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    salt = hashes.min()
    hashes = hashes ^ (hashes >> np.uint64(29)) ^ salt
    return hashes * np.uint64(0xBF58476D1CE4E5B9)


def _fit(members: MembersParam, data: Dataset, params: Params, run: Run) -> Model:
    text = params["methods"]
    names = list(members.weights(text))
    models = members.fit(text, data, run.between(0, 0.5))
    by_error = params["metric"] == "mae"
    if by_error:
        _need_predictions(names, models, data)

    users = np.unique(data.users)
    held = np.zeros(len(data), bool)
    for user in users:
        held[data.starts[user] : data.starts[user + 1]] = _held_out(data.history(user))
    try:
        validation_models = members.fit(text, data.select(~held), run.between(0.5, 0.95))
    except MethodError as error:
        raise MethodError(f"too little is left once each user's newest rows are held out; {error.message}") from error

    model = Switching(names, models, data.n_items, validation_models, by_error, np.zeros(len(names)))
    sample = np.random.default_rng(run.seed).permutation(users)[:_SAMPLE]
    results = []
    for user in sample:
        result, n_rows = model.validate(data.history(user))
        if n_rows:
            results.append(result)
    return replace(model, overall_results=np.mean(results, axis=0)) if results else model


def _need_predictions(names: list[str], models: list[Model], data: Dataset) -> None:
    empty = History.of(data.scale)
    for name, model in zip(names, models, strict=True):
        if model.fold_in(empty).predict(empty.items) is None:
            raise MethodError(f"{name} predicts no ratings here, so it has no MAE", field="params.metric")


def switching(methods: Mapping[str, Method]) -> Method:
    """Return the method `switching`, whose members may be any of these methods."""
    members = MembersParam("methods", str, "ease,user-knn,trending", "The members.", methods=methods)
    metric = Param("metric", str, "ndcg", "Judge members by their lists or by their ratings.", choices=("ndcg", "mae"))
    summary = "For each user, the method that did best on their own newest ratings: for audiences of unlike habits."
    return Method("switching", summary, partial(_fit, members), (members, metric))
