"""`switching`: each user gets the member that does best on their own held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any, Self

import numpy as np

from cascade_errors import MethodError
from models.core.data import Attributes, Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores
from models.core.params import Param, Params
from models.methods.hybrids.members import Hybrid, Members
from models.ranking.ordering import rank
from models.validation.metrics import ndcg

_DEPTH = 100  # one user's few likes rarely reach a top ten, so lists are judged deeper
_SAMPLE = 300
_DOUBT = 3.0  # a member's result over all users counts like this many of the user's own held-out rows


def held_out(history: History) -> Bools:
    """The newest fifth. Ties and undated rows are ordered by a hash, so that users hold out different items."""
    held = np.zeros(len(history), bool)
    if len(history) >= 3:
        items = history.items.astype(np.uint64)
        mixed = (items + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ mixed.min()) * np.uint64(0xBF58476D1CE4E5B9)
        held[np.lexsort((mixed, np.fmax(history.times, -np.inf)))[-round(len(history) / 5) :]] = True
    return held


@dataclass
class _Chosen(Profile):
    """The chosen member's list. If it predicts no ratings, the best of the others that does."""

    profile: Profile
    others: list[Model]
    history: History

    def candidates(self, eligible: Bools) -> Ints:
        return self.profile.candidates(eligible)

    def score(self, items: Ints) -> Scores:
        return self.profile.score(items)

    def explain(self, items: Ints) -> list[Explanation]:
        return self.profile.explain(items)

    def predict(self, items: Ints) -> Floats | None:
        profiles = chain([self.profile], (other.fold_in(self.history) for other in self.others))
        return next((ratings for profile in profiles if (ratings := profile.predict(items)) is not None), None)


class Switch(Hybrid):
    """The members have seen the user's rows, so the contest is between copies that were fitted without the held-out
    ones. It runs on request, and so follows the history.
    """

    copies: list[Model]
    by_error: bool
    overall: Floats  # each member's mean result

    def fold_in(self, history: History) -> Profile:
        results, rows = self.contest(history)
        best_first = np.argsort(-(rows * results + _DOUBT * self.overall), kind="stable").tolist()
        profile_of = cache(lambda member: self.members[member].fold_in(history))
        member = next((member for member in best_first if not profile_of(member).fallback), best_first[-1])
        chosen = _Chosen(profile_of(member), [self.members[other] for other in best_first if other != member], history)
        chosen.fallback = self.fallback(history, member, profile_of)
        return chosen

    def contest(self, history: History) -> tuple[Floats, int]:
        """Each member's nDCG, or its MAE negated, and the number of held-out rows that this rests on."""
        held = held_out(history)
        judged = held & (~np.isnan(history.ratings) if self.by_error else history.likes > 0)
        if not judged.any():
            return np.zeros(len(self.copies)), 0
        earlier = history.part_of(~held)
        profiles, items = [copy.fold_in(earlier) for copy in self.copies], history.items[judged]
        if self.by_error:
            predicted = np.array([profile.predict(items) for profile in profiles])
            return -np.abs(predicted - history.ratings[judged]).mean(axis=1), len(items)
        eligible, wanted = np.ones(self.n_items, bool), np.zeros(self.n_items, bool)
        eligible[earlier.items[earlier.items < self.n_items]], wanted[items[items < self.n_items]] = False, True
        lists = (rank(profile, profile.candidates(eligible)).items for profile in profiles)
        return np.array([ndcg(wanted[listed], len(items), _DEPTH) for listed in lists]), len(items)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        copies = [copy.with_items(items, attributes) for copy in self.copies]
        return replace(super().with_items(items, attributes), copies=copies)

    def report(self) -> dict[str, Any]:
        return {"members": dict(zip(self.names, np.abs(self.overall).tolist(), strict=True))}


def switching(methods: Mapping[str, Method]) -> Method:
    members = Members("methods", str, "ease,user-knn,trending", "The members.", methods=methods)
    metric = Param("metric", str, "ndcg", "Judge members by their lists or by their ratings.", choices=("ndcg", "mae"))

    def fit(data: Dataset, params: Params, run: Run) -> Model:
        text, users = params["methods"], np.unique(data.users)
        names, whole = list(members.weights(text)), members.fit(text, data, run.between(0, 0.5))
        by_error, nobody = params["metric"] == "mae", History.of(data.scale)
        for name, model in zip(names, whole, strict=True):
            if by_error and model.fold_in(nobody).predict(nobody.items) is None:
                raise MethodError(f"{name} predicts no ratings here, so it has no MAE", field="params.metric")
        held = np.concatenate([np.zeros(0, bool), *(held_out(data.history(user)) for user in users)])
        try:
            copies = members.fit(text, data.select(~held), run.between(0.5, 0.95))
        except MethodError as error:
            raise MethodError(
                f"too little is left once each user's newest rows are held out; {error.message}"
            ) from error
        switch = Switch(names, whole, data.n_items, copies, by_error, np.zeros(len(names)))
        contests = (
            switch.contest(data.history(u)) for u in np.random.default_rng(run.seed).permutation(users)[:_SAMPLE]
        )
        results = [result for result, rows in contests if rows]
        return replace(switch, overall=np.mean(results, axis=0)) if results else switch

    summary = "For each user, the method that did best on their own newest ratings: for audiences of unlike habits."
    return Method("switching", summary, fit, (members, metric))
