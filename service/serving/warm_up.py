"""Use a model in every way once, so that no request waits for an import or a compilation."""

import numpy as np

from models.core.data import History
from models.ranking.groups import Group
from service.serving import lists, response
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.targets import ListTarget

_HISTORY_LENGTH = 6


def warm_up(loaded: LoadedModel) -> None:
    """Make lists for a new user, a user with ratings and a group, find similar users, and apply an item's edit."""
    history = _sample_history(loaded)
    empty_history = History.of(loaded.scale.for_models)
    profiles = [loaded.model.fold_in(empty_history), loaded.model.fold_in(history)]
    some_ids = tuple(loaded.item_ids[: len(history)])
    for profile in (*profiles, Group(profiles, "nash")):
        target = ListTarget(name="", profile=profile)
        for options in (Options(diversity=0.5, explain=True), Options(candidates=some_ids)):
            page = lists.page(loaded, target, options)
            response.describe(loaded, target, page, options)
    if loaded.similarity_index:
        loaded.similarity_index.user_similarities(loaded.model, history)
    if some_ids:
        edit = (some_ids[0], "{}", True)
        loaded.with_changes(loaded.revision, [edit])


def _sample_history(loaded: LoadedModel) -> History:
    """Make up likes and dislikes of the most popular items."""
    scale = loaded.scale
    items = np.argsort(-loaded.popularity)[:_HISTORY_LENGTH]
    ratings = np.resize([scale.high, scale.high, scale.low], len(items))
    times = np.arange(len(items))
    return History.of(scale.for_models, items, ratings, times)
