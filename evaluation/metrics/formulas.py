"""The formula of each metric, from test rows and from recommended lists.

Arrays of rows come with `row_users`, the user of each row, counted from 0 up to `n_users`. Arrays of lists have a row
for each user and a column for each rank.
"""

import numpy as np
from scipy.sparse import csr_array

from evaluation.metrics.ratios import Ratio, Ratios
from models.core.data import Bools, Floats, Ints, Scale
from models.validation.metrics import ndcg

EMPTY = -1  # a place in a list that holds no item
HALF_LIFE = 5  # the rank at which a gain counts half in the ranked score


def errors(row_users: Ints, n_users: int, ratings: Floats, predicted: Floats) -> Ratios:
    """Return RMSE, MAE and per-user MAE, over the rows that have both a rating and a prediction."""
    error = np.abs(predicted.astype(float) - ratings)
    known = ~np.isnan(error)
    error = np.nan_to_num(error)
    mae = Ratio.of_rows(row_users, n_users, error, known)
    rmse = Ratio.of_rows(row_users, n_users, np.square(error), known, root=True)
    return {"rmse": rmse, "mae": mae, "user_mae": Ratio.mean(mae.by_user())}


def classification(row_users: Ints, n_users: int, liked: Bools, chosen: Bools) -> Ratios:
    """Return the precision, recall, F1 and accuracy with which `chosen` predicts `liked`.

    F1 = 2·TP / (2·TP + FP + FN), and that denominator is the number of chosen rows plus the number of liked ones.
    """
    true_positive = liked & chosen
    return {
        "precision": Ratio.of_rows(row_users, n_users, true_positive, chosen),
        "recall": Ratio.of_rows(row_users, n_users, true_positive, liked),
        "f1": Ratio.of_rows(row_users, n_users, 2 * true_positive, chosen.astype(int) + liked),
        "accuracy": Ratio.of_rows(row_users, n_users, liked == chosen, np.ones(len(row_users))),
    }


def error_bounds(
    row_users: Ints, n_users: int, ratings: Floats, predicted: Floats, accepted: Bools, scale: Scale
) -> Ratios:
    """Return the least and the most per-user MAE that is possible once level 1 has decided.

    A rejected item's prediction is fixed. An accepted one's lies between the like threshold and the top of the scale.
    """
    middle = (scale.like + scale.high) / 2
    nearest = np.maximum(ratings, scale.like)
    farthest = np.where(ratings < middle, scale.high, scale.like)
    best_case = np.where(accepted, nearest, predicted)
    worst_case = np.where(accepted, farthest, predicted)
    return {
        "mae_lower": errors(row_users, n_users, ratings, best_case)["user_mae"],
        "mae_upper": errors(row_users, n_users, ratings, worst_case)["user_mae"],
    }


def hit_rate(list_users: Ints, n_users: int, has_hit: Bools) -> Ratio:
    """Return the share of lists that hold a liked item. A user may have several lists."""
    return Ratio.of_rows(list_users, n_users, has_hit, np.ones(len(list_users)))


def ranking(hits: Bools, n_likes: Ints, in_popular_list: Bools) -> Ratios:
    """Return the ranking metrics, over the users who have a like.

    `hits` marks the listed items that the user liked, and `n_likes` counts all of each user's likes.
    `in_popular_list` marks the listed items that popularity would have listed too.
    """
    n_users, k = hits.shape
    ranks = np.arange(1, k + 1)
    n_hits = hits.sum(axis=1)
    precision_at_hits = hits * hits.cumsum(axis=1) / ranks
    by_user = {
        "ndcg": ndcg(hits, n_likes, k),
        "precision": n_hits / k,
        "recall": n_hits / np.maximum(n_likes, 1),
        "map": precision_at_hits.sum(axis=1) / np.clip(n_likes, 1, k),
        "mrr": (hits / ranks).max(axis=1),
        "serendipity": (hits & ~in_popular_list).sum(axis=1) / k,
    }
    measured = n_likes > 0
    ratios = {name: Ratio.mean(values, measured) for name, values in by_user.items()}
    ratios["hit_rate"] = hit_rate(np.flatnonzero(measured), n_users, n_hits[measured] > 0)
    return ratios


def ranked_score(listed_gains: Floats, row_users: Ints, gains: Floats) -> Ratio:
    """Return Breese's ranked score, 100 · Σ R(u) / Σ Rmax(u), with R(u) = Σ gain(j) / 2^((j − 1) / (h − 1)).

    `listed_gains` has the gain of each listed item. `gains` has every test row's, from which the best list is made.
    """
    n_users, k = listed_gains.shape
    weights = np.exp2(-np.arange(k) / (HALF_LIFE - 1))
    achieved = 100 * listed_gains @ weights

    order = np.lexsort((-gains, row_users))  # by user, and each user's largest gain first
    sorted_users = row_users[order]
    best_ranks = np.arange(len(order)) - np.searchsorted(sorted_users, sorted_users)
    in_best_list = best_ranks < k
    best_gains = gains[order][in_best_list] * weights[best_ranks[in_best_list]]
    possible = np.bincount(sorted_users[in_best_list], best_gains, n_users)
    return Ratio(achieved, possible.astype(float))


def novelty(lists: Ints, rating_counts: Ints, n_all_users: int) -> Ratio:
    """Return the mean of −log2 of the share of users who rated a listed item.

    One is added to both counts, so that an unrated item's value is finite.
    """
    filled = lists != EMPTY
    shares = (rating_counts[lists] + 1) / (n_all_users + 1)
    bits = -np.log2(shares) * filled
    return Ratio(bits.sum(axis=1), filled.sum(axis=1).astype(float))


def diversity(lists: Ints, features: csr_array) -> Ratio:
    """Return one less the mean cosine between a list's items, of those that have features.

    For n unit vectors, the mean cosine over all pairs is (|Σ x|² − n) / (n² − n).
    """
    has_features = np.diff(features.indptr) > 0
    counted = (lists != EMPTY) & has_features[lists]
    users, _ = np.nonzero(counted)
    membership = csr_array((np.ones(len(users)), (users, lists[counted])), shape=(len(lists), features.shape[0]))
    squared_sums = (membership @ features).power(2).sum(axis=1)
    n = counted.sum(axis=1)
    mean_cosines = (squared_sums - n) / np.maximum(n * (n - 1), 1)
    return Ratio.mean(np.maximum(1 - mean_cosines, 0), n > 1)


def coverage(n_listed: int, n_items: int) -> float | None:
    """Return the share of the catalogue that was listed. It is capped, as listed items may have been removed since."""
    if not n_listed or not n_items:
        return None
    return min(n_listed / n_items, 1.0)
