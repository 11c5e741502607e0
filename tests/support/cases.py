"""Small data sets for the methods' tests, and short ways to fit and ask."""

import numpy as np

from models import registry, training
from models.core.data import Dataset, History, Scale
from models.core.events import Events
from models.core.method import Run
from models.ranking.ordering import recommend

SCALE = Scale()
GENRES = ("jazz", "metal")
JAZZ, METAL = range(2)
TRACKS = 30  # of each genre
FANS = 40  # of each genre
PLAY = 0.5  # strengths of events
SKIP = -0.3


def fit(name, data, seed=0, **params):
    """Fit the method of this name, and return the model with the items' popularity."""
    return training.fit(registry.find(name), data, params, Run(seed))


def fold_in(name, data, seen, **params):
    """Fit the method of this name, and return its profile of the history `seen`."""
    return fit(name, data, **params).model.fold_in(seen)


def table(rows, items=None, times=None, scale=SCALE):
    """Return a data set from a users × items matrix of ratings, with None where there is none."""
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
    """Return the history of {item: rating}."""
    return History.of(SCALE, list(ratings), list(ratings.values()), **more)


def indexes(*items):
    return np.array(items, np.int32)


def track(genre, number):
    """Return the attributes of a track: a tag, a number and a vector, each of which gives its genre away."""
    sound = [genre + number / 100, 1 - genre]
    return {"genres": [GENRES[genre]], "year": 1960 + 40 * genre + number % 5, "sound": sound}


def two_camps():
    """Return data in which fans like their own genre and dislike the other. Jazz is the first `TRACKS` items."""
    random = np.random.default_rng(0)
    rows = []
    for fan in range(2 * FANS):
        genre = fan % 2
        own = random.permutation(TRACKS) + TRACKS * genre
        other = random.permutation(TRACKS) + TRACKS * (1 - genre)
        rows += [(fan, item, random.integers(4, 6)) for item in own[:16]]
        rows += [(fan, item, random.integers(1, 3)) for item in other[:8]]
    users, items, ratings = zip(*rows, strict=True)
    times = 1.7e9 + random.integers(10**6, size=len(rows))
    return Dataset.of(
        SCALE,
        users,
        items,
        ratings,
        times,
        user_attributes=[{"club": GENRES[fan % 2]} for fan in range(2 * FANS)],
        item_attributes=[track(genre, number) for genre in (JAZZ, METAL) for number in range(TRACKS)],
    )


def stream(rated=False):
    """Return `two_camps` as events: a like becomes one to three plays, and a dislike a skip or an unrated dislike.

    With `rated`, every other pair also keeps its rating.
    """
    data = two_camps()
    rows = []
    for row in range(len(data)):
        pair = (data.users[row], data.items[row])
        time = data.times[row]
        if data.likes[row]:
            rows += [(*pair, np.nan, time + 1000 * play, PLAY) for play in range(1 + row % 3)]
        else:
            rows.append((*pair, np.nan, time, SKIP if row % 3 else -1))
        if rated and row % 2:
            rows.append((*pair, data.ratings[row], time, np.nan))
    return data.with_events(Events.of(SCALE.like, *zip(*rows, strict=True)))


def newcomer(genre):
    """Return a fan whom training never saw. They like their genre's first ten tracks, and dislike four of the other."""
    first_own = TRACKS * genre
    first_other = TRACKS * (1 - genre)
    likes = {first_own + number: 4 + number % 2 for number in range(10)}
    dislikes = {first_other + number: 1 for number in range(4)}
    ratings = likes | dislikes
    return history(ratings, times=np.full(len(ratings), 1.8e9), attributes={"club": GENRES[genre]})


def listed(fitted, seen, count=10):
    """Return the items that would be recommended for the history `seen`, best first."""
    eligible = np.ones(len(fitted.popularity), bool)
    eligible[seen.items] = False
    return recommend(fitted.model.fold_in(seen), fitted.popularity, eligible, count).items
