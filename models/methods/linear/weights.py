"""How item-to-item weights serve, however they were learnt."""

from models.core.data import Bools, History, Ints
from models.core.method import Explanation, Model, Profile, Scores, lookup
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.votes import top_positive
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import entries
from models.ranking.contributions import strongest_contributions


class ItemWeights(Model):
    """Scores an item by the sum of the weights that lead to it from the user's likes.

    score(i) = Σ like(j)·weights[j, i] over the history.
    """

    base_rates: BaseRates
    weights: CsrArrays

    def fold_in(self, history: History) -> Profile:
        return ItemWeightsProfile(self, history)


class ItemWeightsProfile(Profile):
    """The summed weights of one history, or popularity if no weight leads anywhere from its likes."""

    def __init__(self, model: ItemWeights, history: History) -> None:
        self.model = model
        self.history = history
        self.strengths = history.likes[history.likes > 0]
        self.scores = neighbour_scores(model.weights, history.liked, self.strengths, len(model.weights))
        if not self.scores.any():
            self.fallback = "popular"
            self.scores = model.base_rates.popularity

    def candidates(self, eligible: Bools) -> Ints:
        return top_positive(self.scores, eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(lookup(self.scores, items))

    def explain(self, items: Ints) -> list[Explanation]:
        liked = self.history.liked
        weights = entries(self.model.weights, liked).in_columns(items)
        return strongest_contributions(liked, weights.T.toarray() * self.strengths)
