"""`weighted`: a weighted sum of other methods' scores."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores
from models.core.params import Params
from models.methods.hybrids.members import Hybrid, MembersParam


class WeightedSum(Hybrid):
    """Ranks by the weighted sum of the members' standardised scores, and predicts the weighted mean of their ratings.

    score(i) = Σ weight·(a member's score − its mean) / its standard deviation, over the items being ranked.
    A member that the history told nothing stays out of the score, unless that holds for all of them.
    """

    weights: Floats

    def fold_in(self, history: History) -> Profile:
        profiles = [member.fold_in(history) for member in self.members]
        informed = [not profile.fallback for profile in profiles]
        ranking_weights = self.weights * informed if any(informed) else self.weights
        combined = _WeightedProfile(self, profiles, ranking_weights)
        leader = int(ranking_weights.argmax())
        combined.fallback = self.fallback(history, leader, lambda member: profiles[member])
        return combined


class _WeightedProfile(Profile):
    def __init__(self, model: WeightedSum, profiles: list[Profile], ranking_weights: Floats) -> None:
        self.model = model
        self.profiles = profiles
        pairs = zip(profiles, ranking_weights.tolist(), strict=True)
        self.rankers = [(profile, weight) for profile, weight in pairs if weight]

    def candidates(self, eligible: Bools) -> Ints:
        proposed = [profile.candidates(eligible) for profile, _ in self.rankers]
        return np.unique(np.concatenate(proposed))

    def _contributions(self, items: Ints) -> Floats:
        """Return each ranking member's part of each item's score, as members × items."""
        return np.array([weight * _standardised(profile.score(items)) for profile, weight in self.rankers])

    def score(self, items: Ints) -> Scores:
        return Scores(self._contributions(items).sum(axis=0))

    def predict(self, items: Ints) -> Floats | None:
        predictions = []
        weights = []
        for profile, weight in zip(self.profiles, self.model.weights, strict=True):
            ratings = profile.predict(items)
            if ratings is not None:
                predictions.append(ratings)
                weights.append(weight)
        return np.average(predictions, axis=0, weights=weights) if predictions else None

    def explain(self, items: Ints) -> list[Explanation]:
        """Each item gets the explanation of the member that contributed the most, of those that give one."""
        # Scores are standardised among the usual candidates, as they are in a list.
        usual = self.candidates(np.ones(self.model.n_items, bool))
        contributions = self._contributions(np.concatenate([items, usual]))
        by_member = [profile.explain(items) for profile, _ in self.rankers]
        explanations = []
        for at in range(len(items)):
            strongest_first = np.argsort(-contributions[:, at], kind="stable")
            offered = [by_member[member][at] for member in strongest_first]
            given = [explanation for explanation in offered if explanation.items or explanation.attributes]
            explanations.append(given[0] if given else Explanation())
        return explanations


def _standardised(scores: Scores) -> Floats:
    """Return the scores with mean 0 and standard deviation 1. A rejected item ranks after every accepted one."""
    values = scores.values.astype(np.float64)
    if not len(values):
        return values
    if scores.accepted is not None:
        values[~scores.accepted] -= np.ptp(values) or 1
    return (values - values.mean()) / (values.std() + 1e-12)


def _fit(members: MembersParam, data: Dataset, params: Params, run: Run) -> Model:
    weights = members.weights(params["methods"])
    models = members.fit(params["methods"], data, run)
    return WeightedSum(list(weights), models, data.n_items, np.array(list(weights.values())))


def weighted(methods: Mapping[str, Method]) -> Method:
    """Return the method `weighted`, whose members may be any of these methods."""
    default = "ease:2,user-knn:1,trending:1"
    members = MembersParam("methods", str, default, "The members and their weights.", methods=methods, weighted=True)
    summary = "A weighted sum of other methods' scores: each covers another's blind spots, such as new items."
    return Method("weighted", summary, partial(_fit, members), (members,))
