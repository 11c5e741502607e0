"""The baseline rating μ + b(u) + b(i), which other rating models start from."""

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import lookup
from models.core.parts import Part


class Biases(Part):
    """The mean rating μ and each item's bias b(i). A user's bias is computed from their history."""

    mean: float
    items: Floats
    user_penalty: float

    def of_user(self, history: History) -> float:
        """Return the user's bias b(u) = Σ (r − μ − b(i)) / (n + penalty), over their n ratings."""
        errors = history.ratings - self.mean - lookup(self.items, history.items)
        errors = errors[~np.isnan(errors)]
        if not len(errors):
            return 0.0
        return float(errors.sum() / (len(errors) + self.user_penalty))

    def predict(self, user_bias: float, items: Ints) -> Floats:
        """Return the baseline rating of each item."""
        return self.mean + user_bias + lookup(self.items, items)


def fit_biases(
    data: Dataset, user_penalty: float = 5.0, item_penalty: float = 5.0, sweeps: int = 8
) -> tuple[Biases, Floats]:
    """Fit the biases by alternating least squares.

    Returns them with each row's residual: its rating less the baseline, or 0 where the row has no rating.
    """
    rated = ~np.isnan(data.ratings)
    users = data.users[rated]
    items = data.items[rated]
    ratings = data.ratings[rated]
    middle = (data.scale.low + data.scale.high) / 2
    mean = float(ratings.mean(dtype=np.float64)) if len(ratings) else middle
    errors = ratings - np.float64(mean)

    user_counts = np.maximum(np.bincount(users, minlength=data.n_users), 1) + user_penalty
    item_counts = np.maximum(np.bincount(items, minlength=data.n_items), 1) + item_penalty
    user_biases = np.zeros(data.n_users)
    item_biases = np.zeros(data.n_items)
    for _ in range(sweeps):
        item_biases = np.bincount(items, errors - user_biases[users], data.n_items) / item_counts
        user_biases = np.bincount(users, errors - item_biases[items], data.n_users) / user_counts

    residuals = np.zeros(len(data), np.float32)
    residuals[rated] = errors - user_biases[users] - item_biases[items]
    return Biases(mean, item_biases.astype(np.float32), user_penalty), residuals
