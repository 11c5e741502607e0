"""Generated ratings by users whose taste changes.

Item profiles generate attributes. User profiles hold a liking for each item profile. At set steps, users move to
other user profiles.
"""

from collections.abc import Collection

import numpy as np

from models.core.data import Dataset, Scale

STEPS = 16
CHANGES = (9,)  # the first steps of a new taste, counted from 1
STEP_SECONDS = 7 * 86_400
_START = 1_704_067_200  # the year 2024
_PROFILES = 6  # of items, and of users
_LIKINGS = (4.8, 4.2, 3.0, 2.2, 1.6, 1.2)
_CHOOSINESS = 0.5  # people mostly rate what they expect to like


def generate(
    users: int = 200,
    items: int = 360,
    per_step: int = 12,
    steps: int = STEPS,
    changes: Collection[int] = CHANGES,
    seed: int = 0,
) -> Dataset:
    """Every user rates `per_step` new items in each step, from 1 to 5."""
    random = np.random.default_rng(seed)
    kinds = np.arange(items) % _PROFILES
    traits = random.normal(0, 1, (_PROFILES, 4))[kinds] + random.normal(0, 0.35, (items, 4))
    styles = np.where(random.random(items) < 0.8, kinds, random.integers(_PROFILES, size=items))
    attributes = [
        {"style": [f"style-{style}"], **{f"trait_{place}": value for place, value in enumerate(row)}}
        for style, row in zip(styles.tolist(), traits.round(3).tolist(), strict=True)
    ]
    likings = np.array([np.roll(_LIKINGS, profile) for profile in range(_PROFILES)])[:, kinds]
    likings += random.normal(0, 0.25, items)
    profiles, seen = random.integers(_PROFILES, size=users), np.zeros((users, items), bool)
    owners, rows = np.repeat(np.arange(users), per_step), []
    for step in range(steps):
        if step + 1 in changes:
            profiles = (profiles + random.integers(1, _PROFILES, size=users)) % _PROFILES
        # The largest of log-weights plus Gumbel noise are a weighted draw without replacement.
        appeal = np.where(seen, -np.inf, _CHOOSINESS * likings[profiles] + random.gumbel(size=seen.shape))
        chosen = np.argsort(-appeal, axis=1)[:, :per_step].ravel()
        seen[owners, chosen] = True
        ratings = (likings[profiles[owners], chosen] + random.normal(0, 0.4, len(chosen))).round().clip(1, 5)
        rows.append((owners, chosen, ratings, _START + (step + random.random(len(chosen))) * STEP_SECONDS))
    columns = map(np.concatenate, zip(*rows, strict=True))
    return Dataset.of(Scale(), *columns, user_attributes=[{}] * users, item_attributes=attributes)
