"""Use a model in every way once, so that no request waits for an import or a compilation."""

import numpy as np

from models.core.data import History
from models.ranking.groups import Group
from service.serving import lists, response
from service.serving.lists import Subject
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options


def warm_up(loaded: LoadedModel) -> None:
    scale, size = loaded.scale, min(len(loaded.popularity), 6)
    some = np.argsort(-loaded.popularity)[:size]
    rated = History.of(scale.for_models, some, np.resize([scale.high, scale.high, scale.low], size), np.arange(size))
    profiles = [loaded.model.fold_in(history) for history in (History.of(scale.for_models), rated)]
    for profile in (*profiles, Group(profiles, "nash")):
        subject = Subject("", profile, [])
        for options in (Options(diversity=0.5, explain=True), Options(candidates=tuple(loaded.item_ids[:size]))):
            response.describe(loaded, subject, lists.page(loaded, subject, options), options)
    if loaded.similarity_index:
        loaded.similarity_index.user_similarities(loaded.model, rated)
    if size:
        loaded.advanced(loaded.revision, [(loaded.item_ids[0], "{}", True)])
