"""Small data sets for the methods' tests, and short ways to fit and ask."""

import numpy as np

from models import registry, training
from models.core.data import Dataset, History, Scale
from models.core.method import Run
from models.ranking.ordering import recommend

SCALE = Scale()
GENRES, TRACKS, FANS = ("jazz", "metal"), 30, 40


def fit(name, data, seed=0, **params):
    return training.fit(registry.find(name), data, params, Run(seed))


def table(rows, items=None, times=None, scale=SCALE):
    """A data set from a matrix of ratings, with None where there is none."""
    matrix = np.array(rows, float)
    users, columns = np.nonzero(~np.isnan(matrix))
    return Dataset.of(
        scale,
        users,
        columns,
        matrix[users, columns],
        None if times is None else np.array(times, float)[users, columns],
        user_attributes=[{}] * len(matrix),
        item_attributes=items or [{}] * matrix.shape[1],
    )


def history(ratings, **more):
    """From {item: rating}."""
    return History.of(SCALE, list(ratings), list(ratings.values()), **more)


def indexes(*items):
    return np.array(items, np.int32)


def track(genre, number):
    sound = [genre + number / 100, 1 - genre]
    return {"genres": [GENRES[genre]], "year": 1960 + 40 * genre + number % 5, "sound": sound}


def two_camps():
    """Jazz is the first `TRACKS` items and metal the rest. Fans like their own genre, and dislike the other."""
    random, rows = np.random.default_rng(0), []
    for fan in range(2 * FANS):
        own, other = (random.permutation(TRACKS) + TRACKS * (genre % 2) for genre in (fan, fan + 1))
        rows += [(fan, item, random.integers(4, 6)) for item in own[:16]]
        rows += [(fan, item, random.integers(1, 3)) for item in other[:8]]
    return Dataset.of(
        SCALE,
        *zip(*rows, strict=True),
        1.7e9 + random.integers(10**6, size=len(rows)),
        user_attributes=[{"club": GENRES[fan % 2]} for fan in range(2 * FANS)],
        item_attributes=[track(genre, number) for genre in range(2) for number in range(TRACKS)],
    )


def newcomer(genre):
    """A fan whom training never saw."""
    own, other = TRACKS * genre, TRACKS * (1 - genre)
    ratings = {own + number: 4 + number % 2 for number in range(10)} | {other + number: 1 for number in range(4)}
    return history(ratings, times=np.full(len(ratings), 1.8e9), attributes={"club": GENRES[genre]})


def listed(fitted, seen, count=10, n_items=None):
    eligible = np.ones(n_items or len(fitted.popularity), bool)
    eligible[seen.items[seen.items < len(eligible)]] = False
    return recommend(fitted.model.fold_in(seen), fitted.popularity, eligible, count).items
