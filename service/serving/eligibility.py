"""Work out which items a list may hold."""

from collections.abc import Iterable, Iterator

import numpy as np

from models.core.data import Bools
from service.serving.loaded_model import LoadedModel
from service.serving.options import JoinedIds, Options
from service.serving.targets import ListTarget


def eligible_items(loaded: LoadedModel, target: ListTarget, options: Options) -> Bools:
    """Mark the items that are shown, and that neither the target nor the options leave out."""
    if options.candidates is None:
        eligible = loaded.shown.copy()
    else:
        named = loaded.known(options.candidates)
        eligible = np.zeros_like(loaded.shown)
        eligible[named] = loaded.shown[named]
    if options.filter:
        eligible &= loaded.matcher.match(options.filter, "filter")
    if options.placement_filter:
        eligible &= loaded.matcher.lenient.match(options.placement_filter, "placement")
    if target.only is not None:
        allowed = np.zeros_like(eligible)
        allowed[np.concatenate(target.only)] = True
        eligible &= allowed
    for items in target.left_out:
        eligible[items] = False
    if options.exclude:
        excluded = loaded.known(_split_ids(loaded, options.exclude))
        eligible[excluded] = False
    return eligible


def _split_ids(loaded: LoadedModel, texts: Iterable[str]) -> Iterator[str]:
    """Yield the item ids in these texts. Joined ids such as `a,b` mean two items, unless one item has that id."""
    for text in texts:
        if isinstance(text, JoinedIds) and text not in loaded.indexes:
            yield from text.split(",")
        else:
            yield text
