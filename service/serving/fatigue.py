"""How far an item sinks in a user's lists for having been shown to them in vain.

places = 3 · Σ count · 2^(−age / 3 days), over its impressions since the user last did anything with it
"""

from collections import defaultdict
from collections.abc import Sequence

from service.serving.loaded_model import LoadedModel
from service.serving.user_history import UserHistory
from storage.data import impressions
from storage.values import timestamps

_PLACES = 3
_HALF_LIFE = 3 * timestamps.DAY


def places(loaded: LoadedModel, users: Sequence[UserHistory]) -> dict[int, float]:
    """Return the number of places by item. For a group it is the mean over the members."""
    by_item: dict[int, float] = defaultdict(float)
    for user in users:
        shown = user.impressions
        if not shown.item_ids:
            continue
        last_action = dict(zip(user.history.items.tolist(), user.history.times.tolist(), strict=True))
        hour = impressions.this_hour()
        for item, time, count in zip(loaded.find(shown.item_ids).tolist(), shown.times, shown.counts, strict=True):
            is_answered = item in last_action and last_action[item] >= time / timestamps.SECOND
            if not is_answered:
                by_item[item] += _PLACES * count * 2 ** ((time - hour) / _HALF_LIFE) / len(users)
    return by_item
