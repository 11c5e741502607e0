"""The metrics, from rows of ratings and from lists. `owners` gives each row's user, out of `users`."""

import numpy as np
from scipy.sparse import csr_array

from evaluation.metrics.tally import Ratio, Tally
from models.core.data import Bools, Floats, Ints, Scale
from models.validation.metrics import ndcg

EMPTY = -1  # a place in a list that holds no item
HALF_LIFE = 5


def errors(owners: Ints, users: int, ratings: Floats, predicted: Floats) -> Tally:
    """Over the rows that have both a rating and a prediction."""
    error = np.abs(predicted.astype(float) - ratings)
    known, error = ~np.isnan(error), np.nan_to_num(error)
    mae = Ratio.of_rows(owners, users, error, known)
    rmse = Ratio.of_rows(owners, users, np.square(error), known, root=True)
    return {"rmse": rmse, "mae": mae, "user_mae": Ratio.mean(mae.by_user())}


def decisions(owners: Ints, users: int, liked: Bools, chosen: Bools) -> Tally:
    """F1 = 2·TP / (2·TP + FP + FN), and the denominator is the chosen plus the liked."""
    both = liked & chosen
    return {
        "precision": Ratio.of_rows(owners, users, both, chosen),
        "recall": Ratio.of_rows(owners, users, both, liked),
        "f1": Ratio.of_rows(owners, users, 2 * both, chosen.astype(int) + liked),
        "accuracy": Ratio.of_rows(owners, users, liked == chosen, np.ones(len(owners))),
    }


def error_bounds(owners: Ints, users: int, ratings: Floats, predicted: Floats, accepted: Bools, scale: Scale) -> Tally:
    """The least and the most error left once level 1 has decided.

    A rejected item's rating is fixed. An accepted one's is somewhere from the like threshold to the top of the scale.
    """
    nearest = np.maximum(ratings, scale.like)
    farthest = np.where(ratings < (scale.like + scale.high) / 2, scale.high, scale.like)
    return {
        name: errors(owners, users, ratings, np.where(accepted, end, predicted))["user_mae"]
        for name, end in (("mae_lower", nearest), ("mae_upper", farthest))
    }


def hit_rate(owners: Ints, users: int, hit: Bools) -> Ratio:
    """`hit` says of each list whether it holds a liked item."""
    return Ratio.of_rows(owners, users, hit, np.ones(len(owners)))


def ranking(hits: Bools, wanted: Ints, obvious: Bools) -> Tally:
    """For users × places. `wanted` counts each user's likes, and `obvious` marks what popularity would have listed."""
    users, k = hits.shape
    places, measured, found = np.arange(1, k + 1), wanted > 0, hits.sum(axis=1)
    values = {
        "ndcg": ndcg(hits, wanted, k),
        "precision": found / k,
        "recall": found / np.maximum(wanted, 1),
        "map": (hits * hits.cumsum(axis=1) / places).sum(axis=1) / np.clip(wanted, 1, k),
        "mrr": (hits / places).max(axis=1),
        "serendipity": (hits & ~obvious).sum(axis=1) / k,
    }
    tally = {name: Ratio.mean(value, measured) for name, value in values.items()}
    return tally | {"hit_rate": hit_rate(np.flatnonzero(measured), users, found[measured] > 0)}


def ranked_score(listed: Floats, owners: Ints, gains: Floats) -> Ratio:
    """Breese's 100 · Σ R(u) / Σ Rmax(u), with R(u) = Σ gain(j) / 2^((j − 1) / (h − 1)) down the list.

    `listed` has the gain at each user's places. `gains` has every test row's, from which the best list is made.
    """
    users, k = listed.shape
    weights = np.append(np.exp2(-np.arange(k) / (HALF_LIFE - 1)), 0)
    order = np.lexsort((-gains, owners))
    owners = owners[order]
    places = np.minimum(np.arange(len(owners)) - np.searchsorted(owners, owners), k)
    return Ratio(100 * listed @ weights[:k], np.bincount(owners, gains[order] * weights[places], users).astype(float))


def novelty(lists: Ints, raters: Ints, all_users: int) -> Ratio:
    """The mean of −log2 of the share of users who rated the item, with one added so that unrated items count."""
    filled = lists != EMPTY
    bits = -np.log2((raters[lists] + 1) / (all_users + 1))
    return Ratio((bits * filled).sum(axis=1), filled.sum(axis=1).astype(float))


def diversity(lists: Ints, features: csr_array) -> Ratio:
    """Over the n listed items that have features, all unit vectors, the mean cosine is (|Σ x|² − n) / (n² − n)."""
    described = (lists != EMPTY) & (np.diff(features.indptr)[lists] > 0)
    owners, count = np.nonzero(described)[0], described.sum(axis=1)
    chosen = csr_array((np.ones(len(owners)), (owners, lists[described])), shape=(len(lists), features.shape[0]))
    cosines = ((chosen @ features).power(2).sum(axis=1) - count) / np.maximum(count * (count - 1), 1)
    return Ratio.mean(np.maximum(1 - cosines, 0), count > 1)


def coverage(distinct: int, catalogue: int) -> float | None:
    """Items that were listed may have left the catalogue since."""
    return min(distinct / catalogue, 1.0) if distinct and catalogue else None
