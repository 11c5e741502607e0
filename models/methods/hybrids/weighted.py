"""`weighted`: every member has a say on every item."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores
from models.core.params import Params
from models.methods.hybrids.members import Hybrid, Members


class WeightedSum(Hybrid):
    """score(i) = Σ weight·(a member's score − its mean) / its standard deviation, over the items being ranked.

    A member that the history told nothing stays out. A rating is the weighted mean of those that members predict.
    """

    weights: Floats

    def fold_in(self, history: History) -> Profile:
        profiles = [member.fold_in(history) for member in self.members]
        informed = [not profile.fallback for profile in profiles]
        mixed = _Mixed(profiles, self.weights, self.weights * informed if any(informed) else self.weights, self.n_items)
        mixed.fallback = self.fallback(history, int(mixed.say.argmax()), profiles.__getitem__)
        return mixed


@dataclass
class _Mixed(Profile):
    profiles: list[Profile]
    weights: Floats
    say: Floats  # the weights of the members that rank
    n_items: int

    def __post_init__(self) -> None:
        self.ranking = [(profile, say) for profile, say in zip(self.profiles, self.say.tolist(), strict=True) if say]

    def candidates(self, eligible: Bools) -> Ints:
        return np.unique(np.concatenate([profile.candidates(eligible) for profile, _ in self.ranking]))

    def score(self, items: Ints) -> Scores:
        return Scores(np.sum([say * _standardised(profile.score(items)) for profile, say in self.ranking], axis=0))

    def predict(self, items: Ints) -> Floats | None:
        given = [profile.predict(items) for profile in self.profiles]
        rated = [ratings for ratings in given if ratings is not None]
        return np.average(rated, 0, self.weights[[ratings is not None for ratings in given]]) if rated else None

    def explain(self, items: Ints) -> list[Explanation]:
        """The reasons of the member that raised the item most above its usual candidates, of those that give any."""
        everything = np.ones(self.n_items, bool)
        company = np.concatenate([items, self.candidates(everything)])
        shares = np.array([say * _standardised(profile.score(company))[: len(items)] for profile, say in self.ranking])
        reasons = [profile.explain(items) for profile, _ in self.ranking]
        return [
            next((reasons[member][at] for member in order if any(reasons[member][at])), Explanation())
            for at, order in enumerate(np.argsort(-shares, axis=0, kind="stable").T)
        ]


def _standardised(scores: Scores) -> Floats:
    values = scores.values.astype(np.float64)
    if not len(values):
        return values
    if scores.accepted is not None:  # a rejected item ranks after every accepted one
        values -= (np.ptp(values) or 1) * ~scores.accepted
    return (values - values.mean()) / (values.std() + 1e-12)


def weighted(methods: Mapping[str, Method]) -> Method:
    text = "The members and their weights."
    members = Members("methods", str, "ease:2,user-knn:1,trending:1", text, methods=methods, weighted=True)

    def fit(data: Dataset, params: Params, run: Run) -> Model:
        weights = members.weights(params["methods"])
        fitted = members.fit(params["methods"], data, run)
        return WeightedSum(list(weights), fitted, data.n_items, np.array(list(weights.values())))

    summary = "A weighted sum of other methods' scores: each covers another's blind spots, such as new items."
    return Method("weighted", summary, fit, (members,))
