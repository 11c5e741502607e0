"""Runs the peer libraries, in their own environment. Reads one JSON request a line, and answers each with a line.

A request names a model, its settings and a file of arrays. The answer holds the seconds spent on fitting and on
predicting, without reading or converting the data. The predictions, or each user's top ten, go to `out`.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import surprise
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from irspack import DenseSLIMRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits


def timed(work):
    """Return the result of the call, and its seconds."""
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def rate(name, settings, arrays):
    """Fit a model of Surprise. Returns its ratings of the test pairs, and the seconds to fit and to predict."""
    frame = pd.DataFrame({column: arrays[column] for column in ("users", "items", "ratings")})
    reader = surprise.Reader(rating_scale=tuple(arrays["scale"]))
    rows = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    pairs = list(zip(arrays["test_users"].tolist(), arrays["test_items"].tolist(), strict=True))
    algorithm = getattr(surprise, name)
    model, fit_seconds = timed(lambda: algorithm(**settings).fit(rows))
    ratings, predict_seconds = timed(lambda: [model.predict(user, item).est for user, item in pairs])
    return ratings, fit_seconds, predict_seconds


def rank(name, settings, arrays):
    """Fit ALS, BPR or EASE. Returns each judged user's top ten, and the seconds to fit and to list."""

    def matrix(kept):
        users = arrays["users"][kept]
        items = arrays["items"][kept]
        return csr_matrix((np.ones(len(users), np.float32), (users, items)), shape=tuple(arrays["shape"]))

    seen = matrix(slice(None))
    likes_only = settings.pop("likes_only", True)
    given = matrix(arrays["likes"] > 0) if likes_only else seen
    if name == "EASE":
        model, fit_seconds = timed(DenseSLIMRecommender(given, **settings).learn)
        score = model.get_score
    else:
        algorithm = AlternatingLeastSquares if name == "ALS" else BayesianPersonalizedRanking
        with threadpool_limits(1, "blas"):  # as implicit asks
            model = algorithm(**settings)
            _, fit_seconds = timed(lambda: model.fit(given, show_progress=False))

        def score(users):
            return model.user_factors[users] @ model.item_factors.T

    def top_ten(users):
        scores = np.where(seen[users].toarray() > 0, -np.inf, score(users))
        best = np.argpartition(-scores, 10)[:, :10]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1))
        return np.take_along_axis(best, order, axis=1)

    batches = np.array_split(arrays["judged"], 20)
    lists, predict_seconds = timed(lambda: np.vstack([top_ten(users) for users in batches]))
    return lists, fit_seconds, predict_seconds


def main():
    answers = sys.stdout
    sys.stdout = sys.stderr  # Surprise prints its progress
    for line in sys.stdin:
        request = json.loads(line)
        run = rank if request["model"] in ("ALS", "BPR", "EASE") else rate
        arrays = dict(np.load(request["arrays"]))
        result, fit_seconds, predict_seconds = run(request["model"], request["settings"], arrays)
        np.save(request["out"], result)
        print(json.dumps([fit_seconds, predict_seconds]), file=answers, flush=True)


if __name__ == "__main__":
    main()
