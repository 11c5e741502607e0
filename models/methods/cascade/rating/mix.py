"""Choose the weights of a predicted rating's terms, on held-out ratings."""

from itertools import product

import numpy as np

from models.core.data import Bools, Floats, Ints, Scale
from models.methods.cascade.rating.model import RatingModel
from models.methods.cascade.rating.terms import PLAIN_MIX, PRIOR_MIX
from models.validation.metrics import standard_error

PENALTIES = (20.0, 200.0, 2000.0, 20_000.0)
PARTS = 5
SURE = 3  # standard errors


def fit_mix(model: RatingModel, scale: Scale, users: Ints, terms: Floats, ratings: Floats) -> Floats:
    """Return the mix that best predicts these ratings. The last three arguments have a row for each rating.

    It is a ridge regression, shrunk toward the factorisation or toward plain biases. Cross-validation over the users
    chooses which, and how hard. The result then replaces plain biases only as far as it is sure to beat them.
    """
    terms = terms.astype(np.float64)
    standardised = (ratings - model.mean) / model.std
    plain = np.array(PLAIN_MIX)

    def fitted(start: Floats, penalty: float, rows: Bools | slice) -> Floats:
        some_terms = terms[rows]
        errors = standardised[rows] - some_terms @ start
        gram = some_terms.T @ some_terms + penalty * np.eye(len(start))
        return start + np.linalg.solve(gram, some_terms.T @ errors)

    def squared_errors(mix: Floats, rows: Bools | slice) -> Floats:
        predicted = np.clip(model.mean + model.std * (terms[rows] @ mix), scale.low, scale.high)
        return np.square(predicted - ratings[rows])

    def held_out_errors(start: Floats, penalty: float) -> Floats:
        errors = np.zeros(len(ratings))
        for part in range(PARTS):
            held = users % PARTS == part
            errors[held] = squared_errors(fitted(start, penalty, ~held), held)
        return errors

    choices = product((np.array(PRIOR_MIX), plain), PENALTIES)
    start, penalty = min(choices, key=lambda choice: held_out_errors(*choice).sum())
    gains = squared_errors(plain, slice(None)) - held_out_errors(start, penalty)
    user_gains = np.bincount(users, gains)[np.unique(users)].astype(float)
    sureness = np.clip(user_gains.mean() / (SURE * standard_error(user_gains) + 1e-12), 0, 1) ** 2
    return (plain + sureness * (fitted(start, penalty, slice(None)) - plain)).astype(np.float32)
