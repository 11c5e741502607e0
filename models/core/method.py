"""The interface of every method: `Method.fit` gives a `Model`, which folds a history into a `Profile`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from models.core.data import Attributes, Bools, Dataset, Floats, History, Ints
from models.core.params import Param, Params
from models.core.parts import Part

if TYPE_CHECKING:
    from models.features.taste import TasteSpace

POOL = 300  # how many candidates a method proposes for one list


class Scores(NamedTuple):
    """A method's scores for some items."""

    values: Floats  # finite; higher is better
    accepted: Bools | None = None  # which items pass the method's filter (level 1), if it has one


class Explanation(NamedTuple):
    """The history items and the attributes that raised one item's score the most, strongest first."""

    items: tuple[int, ...] = ()  # from the history
    # Name, and the word, tag or category. None stands for the item's own value, where that is a number or a vector.
    attributes: tuple[tuple[str, Any], ...] = ()


class Profile(ABC):
    """A model applied to one user's history: it proposes, scores and explains items for that user.

    It lives for one request, so it may keep what it has computed. Item indexes past the trained ones are items added
    since training, and a profile gives them its best estimate.
    """

    # Names what the profile falls back on, such as "trending", when the history told it nothing.
    fallback: str | None = None

    @abstractmethod
    def candidates(self, eligible: Bools) -> Ints:
        """Return a few hundred distinct eligible items that are worth scoring."""

    @abstractmethod
    def score(self, items: Ints) -> Scores:
        """Score these items. Scores from different calls need not be comparable."""

    def ranks_repeats(self) -> bool:
        """Return whether the model has learned which of their own items users come back to."""
        return False

    def predict(self, items: Ints) -> Floats | None:
        """Predict each item's rating, whatever other items are asked for. Return None if the model predicts none."""
        return None

    def explain(self, items: Ints) -> list[Explanation]:
        """Return one explanation for each item. They are empty if the method has none to give."""
        return [Explanation()] * len(items)


class Model(Part, ABC):
    """A fitted method. It is immutable, and threads share it."""

    @abstractmethod
    def fold_in(self, history: History) -> Profile:
        """Return the profile of the user with this history, whether or not they were in the training data."""

    def fold_in_basket(self, history: History, basket: Ints) -> Profile:
        """Return the profile of what goes with these items in one order. The history may be empty."""
        return self.fold_in(history.followed_by(basket))

    @property
    def taste(self) -> "TasteSpace | None":
        """The model's taste space, if it has one. It follows `with_items`."""
        return None

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        """Return the model after these items were added or edited. New items take the next free indexes."""
        return self

    def report(self) -> dict[str, Any]:
        """Return what training chose and measured, as JSON values."""
        return {}


@dataclass(frozen=True)
class Run:
    """The random seed of a fit, and the callback that hears its progress: the share done, and the stage's name."""

    seed: int = 0
    progress: Callable[[float, str], None] = lambda share, stage: None

    def between(self, start: float, end: float) -> "Run":
        """Return the run for one step of the fit. Its progress from 0 to 1 is reported as from `start` to `end`."""

        def progress(share: float, stage: str) -> None:
            self.progress(start + share * (end - start), stage)

        return Run(self.seed, progress)


@dataclass(frozen=True)
class Method:
    """A recommendation method as the registry lists it: its name, its parameters and the function that fits it."""

    name: str
    summary: str
    fit: Callable[[Dataset, Params, Run], Model]
    params: tuple[Param, ...] = ()
    validates: bool = False  # whether its model's report already holds "validation"


def top(scores: Floats, eligible: Bools, count: int = POOL) -> Ints:
    """Return the `count` eligible items with the highest scores, in no order. Ties go to the lower index."""
    size = min(len(scores), len(eligible))
    scores = scores[:size]
    eligible = eligible[:size]
    # No item under a sample's cut can be in the top. Dropping those saves 0.13 ms, a tenth of a list, at 100,000 items.
    if size > 64 * count:
        sample = scores[::16][eligible[::16]]
        if len(sample) > count:
            eligible = eligible & (scores >= _nth_highest(sample, count))
    items = np.flatnonzero(eligible)
    if len(items) <= count:
        return items
    values = scores[items]
    cut = _nth_highest(values, count)
    above = items[values > cut]
    tied = items[values == cut]
    return np.concatenate([above, tied[: count - len(above)]])


def _nth_highest(values: Floats, n: int) -> Floats:
    return np.partition(values, -n)[-n]


def lookup(values: Floats, items: Ints, default: float = 0.0) -> Floats:
    """Return `values[items]`, with a default for items added after training."""
    found = np.full(len(items), default, values.dtype)
    known = items < len(values)
    found[known] = values[items[known]]
    return found


@dataclass
class ScoredCatalogue(Profile):
    """The profile of a method that scores every trained item at once."""

    scores: Floats

    def candidates(self, eligible: Bools) -> Ints:
        return top(self.scores, eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(lookup(self.scores, items))
