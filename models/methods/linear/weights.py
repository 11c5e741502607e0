"""How item-to-item weights serve, however they were learnt."""

from models.core.data import Bools, History, Ints
from models.core.method import Explanation, Model, Profile, Scores, lookup
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.votes import best_supported
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import entries
from models.ranking.contributions import strongest_contributions


class ItemWeights(Model):
    """score(i) = Σ like(j)·weights[j, i] over the history."""

    prior: BaseRates
    weights: CsrArrays

    def fold_in(self, history: History) -> Profile:
        return Summed(self, history)


class Summed(Profile):
    def __init__(self, model: ItemWeights, history: History) -> None:
        self.model, self.history = model, history
        self.liked, self.strengths = history.liked, history.likes[history.likes > 0]
        self.scores = neighbour_scores(model.weights, self.liked, self.strengths, len(model.weights))
        if not self.scores.any():
            self.fallback, self.scores = "popular", model.prior.popularity

    def candidates(self, eligible: Bools) -> Ints:
        return best_supported(self.scores, eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(lookup(self.scores, items))

    def explain(self, items: Ints) -> list[Explanation]:
        weights = entries(self.model.weights, self.liked).in_columns(items)
        return strongest_contributions(self.liked, weights.T.toarray() * self.strengths)
