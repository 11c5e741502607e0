"""Generated files of any size: a catalogue of departments, and customers who mostly keep to three of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

DEPARTMENTS = 50
HEAVY_USER = "heavy"  # has a far longer history than anyone else
HEAVY_RATINGS = 10_000


class Size(NamedTuple):
    ratings: int
    users: int
    items: int


SIZES = {
    "small": Size(20_000, 1000, 1000),
    "medium": Size(2_000_000, 50_000, 10_000),
    "wide": Size(1_000_000, 25_000, 100_000),
    "large": Size(20_000_000, 500_000, 100_000),
}


def write(folder: Path, size: Size, seed: int = 0) -> None:
    """Write `items.csv` and `ratings.csv`. Users are c0, c1, ... and `heavy`; items are p0, p1, ..."""
    random = np.random.default_rng(seed)
    _items(random, size).write_csv(folder / "items.csv")

    ratings = pl.concat([_customers_ratings(random, size), _heavy_users_ratings(random, size)])
    times = 1_650_000_000 + random.integers(50_000_000, size=len(ratings))
    ratings = ratings.with_columns(item_id=pl.format("p{}", "item_id"), timestamp=times)
    ratings.write_csv(folder / "ratings.csv")


def _items(random: np.random.Generator, size: Size) -> pl.DataFrame:
    """Return items with a name of three words, two tags and a price. The departments take turns."""
    words = random.zipf(1.2, (size.items, 3)) % 5000
    tags = random.zipf(1.5, size.items) % 200
    prices = random.lognormal(3, 1, size.items).round(2)
    return pl.DataFrame(
        {
            "item_id": [f"p{item}" for item in range(size.items)],
            "name": [" ".join(f"w{word}" for word in row) for row in words],
            "tags": [f"d{item % DEPARTMENTS}|t{tag}" for item, tag in enumerate(tags)],
            "price": prices,
        }
    )


def _customers_ratings(random: np.random.Generator, size: Size) -> pl.DataFrame:
    """Return ratings that are more frequent, and a star higher, in each customer's three favourite departments."""
    n_draws = int(1.3 * size.ratings)  # some draws repeat a pair
    activity = random.lognormal(0, 0.9, size.users)
    users = random.choice(size.users, n_draws, p=activity / activity.sum())

    in_favourite = random.random(n_draws) < 0.75
    favourites = random.integers(DEPARTMENTS, size=(size.users, 3))
    favourite_departments = favourites[users, random.integers(3, size=n_draws)]
    any_departments = random.integers(DEPARTMENTS, size=n_draws)
    departments = np.where(in_favourite, favourite_departments, any_departments)

    items_per_department = size.items // DEPARTMENTS
    popularity_ranks = (random.power(0.35, n_draws) * items_per_department).astype(int)
    items = popularity_ranks * DEPARTMENTS + departments

    item_biases = random.normal(0, 0.5, size.items)
    stars = 3 + in_favourite + item_biases[items] + random.normal(0, 0.7, n_draws)
    rows = pl.DataFrame({"user_id": users, "item_id": items, "rating": stars.round().clip(1, 5)})
    rows = rows.unique(["user_id", "item_id"], maintain_order=True).head(size.ratings)
    return rows.with_columns(user_id=pl.format("c{}", "user_id"))


def _heavy_users_ratings(random: np.random.Generator, size: Size) -> pl.DataFrame:
    n_ratings = min(HEAVY_RATINGS, size.items // 2)
    items = random.permutation(size.items)[:n_ratings]
    return pl.DataFrame({"user_id": HEAVY_USER, "item_id": items, "rating": 1.0 + items % 5})
