"""Generated ratings of any size, for the methods' benchmark."""

import numpy as np

from models.core.data import Dataset, Scale

_RATINGS_PER_USER = 160
_DIMENSIONS = 12  # of the hidden tastes


def generate(rows: int, seed: int = 0) -> Dataset:
    """Return about this many ratings from 1 to 5, of 6·√rows items.

    Popularity and activity have long tails. Hidden tastes decide both what a user rates and how, and the attributes
    of users and items follow those tastes.
    """
    random = np.random.default_rng(seed)
    n_users = rows // _RATINGS_PER_USER
    n_items = int(6 * rows**0.5)
    tastes = random.normal(0, 0.5, (n_users, _DIMENSIONS))
    traits = random.normal(0, 0.5, (n_items, _DIMENSIONS))
    log_popularity = random.normal(0, 1.4, n_items)
    item_biases = random.normal(0, 0.4, n_items)
    activity = random.lognormal(0, 0.8, n_users)
    counts = np.round(activity * rows / activity.sum())
    counts = counts.clip(5, n_items // 2).astype(int)

    chosen = []
    for taste, count in zip(tastes, counts, strict=True):
        # The highest values under Gumbel noise are a sample from the softmax, without replacement.
        logits = log_popularity + traits @ taste + random.gumbel(size=n_items)
        chosen.append(np.argpartition(-logits, count)[:count])
    users = np.repeat(np.arange(n_users), counts)
    items = np.concatenate(chosen)

    user_biases = random.normal(0, 0.4, n_users)
    noise = random.normal(0, 0.6, len(users))
    matches = np.einsum("ij,ij->i", tastes[users], traits[items])
    stars = 3.2 + item_biases[items] + user_biases[users] + noise + 0.5 * matches
    return Dataset.of(
        Scale(),
        users,
        items,
        stars.round().clip(1, 5),
        1.7e9 + random.uniform(0, 3e7, len(users)),
        user_attributes=[{"club": f"club{taste.argmax()}", "age": round(40 + 15 * taste[0])} for taste in tastes],
        item_attributes=[
            {
                "genres": [f"genre{genre}" for genre in np.argsort(-trait)[:2]],
                "title": " ".join(f"word{word}" for word in random.zipf(1.3, 3)),
                "year": round(1995 + 20 * trait[0]),
            }
            for trait in traits
        ],
    )
