"""Whom or what a list is for, and which items their history lets into it."""

from collections.abc import Sequence
from typing import NamedTuple

from models.core.data import Ints
from models.core.method import Profile
from models.ranking.groups import Group
from models.ranking.repeats import Repeats
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.user_history import UserHistory


class ListTarget(NamedTuple):
    """A user, a visitor, a group or an item. Each list of items has an array for each member of a group."""

    name: str  # seeds exploration, so that two users explore different items
    profile: Profile  # proposes and scores the candidates
    left_out: Sequence[Ints] = ()
    only: Sequence[Ints] | None = None  # if given, no other item is eligible
    source: str | None = None  # what the response names as the items' source, if not the model's method


def for_user(loaded: LoadedModel, name: str, user: UserHistory, options: Options) -> ListTarget:
    """Return the target for one user or visitor, or for what goes with their basket."""
    basket = loaded.known(options.basket) if options.basket else None
    if basket is None or not len(basket):
        return _target(name, _profile(loaded, user, options), [user], options)
    target = _target(name, loaded.model.fold_in_basket(user.history, basket), [user], options)
    return target._replace(left_out=[*target.left_out, basket])


def for_group(
    loaded: LoadedModel, name: str, members: Sequence[UserHistory], strategy: str, options: Options
) -> ListTarget:
    """Return the target for several users. An item that one of them has seen counts as seen."""
    group = Group([_profile(loaded, member, options) for member in members], strategy)
    return _target(name, group, members, options)


def _profile(loaded: LoadedModel, user: UserHistory, options: Options) -> Profile:
    profile = loaded.model.fold_in(user.history)
    return Repeats(user.history, profile, loaded.n_items) if options.only_seen else profile


def _target(name: str, profile: Profile, users: Sequence[UserHistory], options: Options) -> ListTarget:
    if options.include_seen and not options.only_seen:
        return ListTarget(name, profile)
    seen = [user.seen(options.hide_after) for user in users]
    if options.hide_after is None and not options.only_seen:
        return ListTarget(name, profile, left_out=seen)
    disliked = [user.disliked() for user in users]
    if options.only_seen:
        return ListTarget(name, profile, left_out=disliked, only=seen, source="repeat")
    return ListTarget(name, profile, left_out=seen + disliked)
