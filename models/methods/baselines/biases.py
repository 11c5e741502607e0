"""The baseline rating μ + b(u) + b(i), which other rating models start from."""

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import lookup
from models.core.parts import Part


class Biases(Part):
    mean: float
    items: Floats
    user_penalty: float

    def of_user(self, history: History) -> float:
        """b(u) = Σ (r − μ − b(i)) / (n + penalty)."""
        errors = history.ratings - self.mean - lookup(self.items, history.items)
        errors = errors[~np.isnan(errors)]
        return float(errors.sum() / (len(errors) + self.user_penalty)) if len(errors) else 0.0

    def predict(self, user_bias: float, items: Ints) -> Floats:
        return self.mean + user_bias + lookup(self.items, items)


def fit_biases(
    data: Dataset, user_penalty: float = 5.0, item_penalty: float = 5.0, sweeps: int = 8
) -> tuple[Biases, Floats]:
    """Alternating least squares. Also gives each row's residual, which is 0 where the row has no rating."""
    rated = ~np.isnan(data.ratings)
    users, items, ratings = data.users[rated], data.items[rated], data.ratings[rated]
    mean = float(ratings.mean(dtype=np.float64)) if len(ratings) else (data.scale.low + data.scale.high) / 2
    errors = ratings - np.float64(mean)
    user_counts = np.maximum(np.bincount(users, minlength=data.n_users), 1) + user_penalty
    item_counts = np.maximum(np.bincount(items, minlength=data.n_items), 1) + item_penalty
    of_users, of_items = np.zeros(data.n_users), np.zeros(data.n_items)
    for _ in range(sweeps):
        of_items = np.bincount(items, errors - of_users[users], data.n_items) / item_counts
        of_users = np.bincount(users, errors - of_items[items], data.n_users) / user_counts
    residuals = np.zeros(len(data), np.float32)
    residuals[rated] = errors - of_users[users] - of_items[items]
    return Biases(mean, of_items.astype(np.float32), user_penalty), residuals
