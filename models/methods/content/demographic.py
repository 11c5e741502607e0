"""`demographic`: a list from the user's attributes, whatever they have rated."""

from models.core.data import Dataset, History
from models.core.method import Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Params
from models.core.requirements import need_attributes, need_likes
from models.features.demographics import Demographics, fit_demographics
from models.methods.baselines.base_rates import BaseRates


class ByDemographics(Model):
    """Scores an item by the share of users with similar attributes who liked it."""

    base_rates: BaseRates
    demographics: Demographics

    def fold_in(self, history: History) -> Profile:
        scores = self.demographics.scores(history.attributes)
        if scores is None:
            return self.base_rates.fallback(history)
        return ScoredCatalogue(scores)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    need_likes(data)
    demographics = fit_demographics(data, run.seed)
    need_attributes(demographics.content.width, "user")
    return ByDemographics(BaseRates.for_ranking(data), demographics)


DEMOGRAPHIC = Method("demographic", "What users with similar attributes liked: serves users who rated nothing.", _fit)
