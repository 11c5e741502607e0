"""Generated ratings by users whose taste changes.

Each item has one of a few item profiles, which its attributes are drawn from. Each user has one of a few user
profiles, which sets their mean rating for each item profile. At set steps, all users move to other user profiles.
"""

from collections.abc import Collection

import numpy as np

from models.core.data import Attributes, Dataset, Floats, Ints, Scale

STEPS = 16
CHANGES = (9,)  # the first steps of a new taste, counted from 1
STEP_SECONDS = 7 * 86_400
_START = 1_704_067_200  # the year 2024
_PROFILES = 6  # of items, and of users
_TRAITS = 4
_MEAN_RATINGS = (4.8, 4.2, 3.0, 2.2, 1.6, 1.2)  # that the first user profile gives to each item profile
_CHOOSINESS = 0.5  # people mostly rate what they expect to like


def generate(
    users: int = 200,
    items: int = 360,
    per_step: int = 12,
    steps: int = STEPS,
    changes: Collection[int] = CHANGES,
    seed: int = 0,
) -> Dataset:
    """Return a data set in which every user rates `per_step` new items in each step, from 1 to 5."""
    random = np.random.default_rng(seed)
    item_profiles = np.arange(items) % _PROFILES
    attributes = _draw_attributes(random, item_profiles)
    mean_ratings = _draw_mean_ratings(random, item_profiles)
    user_profiles = random.integers(_PROFILES, size=users)

    seen = np.zeros((users, items), bool)
    row_users = np.repeat(np.arange(users), per_step)
    rows_by_step = []
    for step in range(steps):
        if step + 1 in changes:
            shifts = random.integers(1, _PROFILES, size=users)
            user_profiles = (user_profiles + shifts) % _PROFILES
        expected = mean_ratings[user_profiles]  # users × items

        # The largest of log-weights plus Gumbel noise are a weighted draw without replacement.
        keys = _CHOOSINESS * expected + random.gumbel(size=seen.shape)
        keys[seen] = -np.inf
        row_items = np.argsort(-keys, axis=1)[:, :per_step].ravel()
        seen[row_users, row_items] = True

        ratings = expected[row_users, row_items] + random.normal(0, 0.4, len(row_items))
        times = _START + (step + random.random(len(row_items))) * STEP_SECONDS
        rows_by_step.append((row_users, row_items, ratings.round().clip(1, 5), times))

    columns = [np.concatenate(pieces) for pieces in zip(*rows_by_step, strict=True)]
    return Dataset.of(Scale(), *columns, user_attributes=[{}] * users, item_attributes=attributes)


def _draw_attributes(random: np.random.Generator, item_profiles: Ints) -> list[Attributes]:
    """Give each item numeric traits near those of its profile, and a style that is usually its profile's."""
    n_items = len(item_profiles)
    typical_traits = random.normal(0, 1, (_PROFILES, _TRAITS))
    traits = typical_traits[item_profiles] + random.normal(0, 0.35, (n_items, _TRAITS))
    is_typical = random.random(n_items) < 0.8
    styles = np.where(is_typical, item_profiles, random.integers(_PROFILES, size=n_items))

    attributes: list[Attributes] = []
    for style, values in zip(styles.tolist(), traits.round(3).tolist(), strict=True):
        named_traits = {f"trait_{number}": value for number, value in enumerate(values)}
        attributes.append({"style": [f"style-{style}"], **named_traits})
    return attributes


def _draw_mean_ratings(random: np.random.Generator, item_profiles: Ints) -> Floats:
    """Return the mean rating that each user profile gives to each item."""
    by_item_profile = np.array([np.roll(_MEAN_RATINGS, profile) for profile in range(_PROFILES)])
    item_biases = random.normal(0, 0.25, len(item_profiles))
    return by_item_profile[:, item_profiles] + item_biases
