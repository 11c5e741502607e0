"""Whom or what a list is for, and which items their history lets into it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.core.data import Ints
from models.core.method import Profile
from models.ranking.groups import Group
from models.ranking.interests import StatedInterests
from models.ranking.repeats import Repeats
from service.serving import fatigue
from service.serving.filters.index import key_of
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
    likes: Ints = np.empty(0, np.int32)  # what a diverse list should stand for
    ignored: Mapping[int, float] = {}  # how many places each item sinks, for having been shown in vain


def for_user(loaded: LoadedModel, name: str, user: UserHistory, options: Options) -> ListTarget:
    """Return the target for one user or visitor, or for what goes with their basket."""
    basket = loaded.known(options.basket) if options.basket else None
    if basket is None or not len(basket):
        target = with_histories(loaded, ListTarget(name, _profile(loaded, user, options)), [user], options)
    else:
        profile = loaded.model.fold_in_basket(user.history, basket)
        target = with_histories(loaded, ListTarget(name, profile, left_out=[basket]), [user], options)
        target = target._replace(likes=basket)
    return _with_interests(loaded, target, options) if options.interests else target


def for_group(
    loaded: LoadedModel, name: str, members: Sequence[UserHistory], strategy: str, options: Options
) -> ListTarget:
    """Return the target for several users. An item that one of them has seen counts as seen."""
    group = Group([_profile(loaded, member, options) for member in members], strategy)
    return with_histories(loaded, ListTarget(name, group), members, options)


def _profile(loaded: LoadedModel, user: UserHistory, options: Options) -> Profile:
    profile = loaded.model.fold_in(user.history)
    if options.only_seen and not profile.ranks_repeats():
        return Repeats(user.history, profile, loaded.n_items)
    return profile


def with_histories(
    loaded: LoadedModel, target: ListTarget, users: Sequence[UserHistory], options: Options
) -> ListTarget:
    """Return the target with what these users have liked, ignored and seen."""
    target = target._replace(ignored=fatigue.places(loaded, users))
    if options.diversity or options.interests:
        target = target._replace(likes=np.concatenate([user.history.liked for user in users]))
    if options.include_seen and not options.only_seen:
        return target
    seen = [user.seen(options.hide_after) for user in users]
    if options.hide_after is None and not options.only_seen:
        return target._replace(left_out=[*target.left_out, *seen])
    disliked = [user.disliked() for user in users]
    if options.only_seen:
        return target._replace(left_out=[*target.left_out, *disliked], only=seen, source=target.source or "repeat")
    return target._replace(left_out=[*target.left_out, *seen, *disliked])


def _with_interests(loaded: LoadedModel, target: ListTarget, options: Options) -> ListTarget:
    """Blend the stated interests in. A value that no item has is ignored."""
    for name, _ in options.interests:
        loaded.matcher.check_attribute(name, "interests")
    stated = [loaded.matcher.with_value(name, key_of(value)) for name, value in options.interests]
    interests = [members for members in stated if members.any()]
    if not interests:
        return target
    n_likes = len(target.likes)
    profile = StatedInterests(target.profile, n_likes, interests, loaded.popularity, loaded.taste)
    return target._replace(profile=profile, source=target.source if n_likes else "interests")
