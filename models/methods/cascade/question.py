"""Tell which question a request asks. Each question has a gate and a ranker of its own."""

from enum import StrEnum

from models.core.data import Ints
from models.core.events import NO_BASKET
from models.methods.cascade.user_context import UserContext
from models.validation.questions import MAX_PICKS

FEW_ITEMS = 5  # without times, only its length tells a newcomer's picks from any other history


class Question(StrEnum):
    """What a request asks. They are in the order in which they are trained."""

    LATER = "later"  # what will this user like?
    NEXT = "next"  # the same, for a user who has been active since the newest rows of training
    PICKS = "picks"  # for a newcomer who has picked a few items
    BASKET = "basket"  # what goes with these items in one order?
    UNRATED = "unrated"  # which of these items, none of which had a row at training?

    @property
    def builds_on(self) -> "Question":
        """The question whose levels this one starts from, and keeps as far as training has no cases of its own."""
        return Question.PICKS if self == Question.BASKET else Question.LATER


def question_of(user: UserContext, items: Ints) -> Question:
    """Return the question that scoring these items for this user asks."""
    shared = user.shared
    if not shared.catalogue.is_rated(items).any():
        return Question.UNRATED
    if user.in_basket:
        return Question.BASKET
    history = user.history
    if not shared.ordered:
        return Question.PICKS if len(history) <= FEW_ITEMS else Question.LATER
    events = history.events
    if len(history) <= MAX_PICKS and (events.explicit & (events.baskets == NO_BASKET)).all():
        return Question.PICKS
    return Question.NEXT if history.times[-1] >= shared.recent_time else Question.LATER
