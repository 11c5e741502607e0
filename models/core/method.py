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

POOL = 300


class Scores(NamedTuple):
    values: Floats  # finite; higher is better
    accepted: Bools | None = None  # level 1's verdicts, where the method has a level 1


class Explanation(NamedTuple):
    """What raised one item's score the most, strongest first."""

    items: tuple[int, ...] = ()  # from the history
    # Name, and the word, tag or category. None stands for the item's own value, where that is a number or a vector.
    attributes: tuple[tuple[str, Any], ...] = ()


class Profile(ABC):
    """A model's view of one history. It lives for one request, so it may keep what it has computed.

    Item indexes past the trained ones are items added since. A profile gives them its best estimate.
    """

    # Names what the profile falls back on, such as "trending", when the history told it nothing.
    fallback: str | None = None

    @abstractmethod
    def candidates(self, eligible: Bools) -> Ints:
        """A few hundred distinct eligible items that are worth scoring."""

    @abstractmethod
    def score(self, items: Ints) -> Scores:
        """Scores that compare within this call."""

    def predict(self, items: Ints) -> Floats | None:
        """Ratings, each independent of the other items asked for; None if the model predicts none."""
        return None

    def explain(self, items: Ints) -> list[Explanation]:
        """One explanation for each item; empty ones if the method has none to give."""
        return [Explanation()] * len(items)


class Model(Part, ABC):
    """A fitted method. It is immutable, and threads share it."""

    @abstractmethod
    def fold_in(self, history: History) -> Profile:
        """See the catalogue as the owner of this history would, whether or not training met them."""

    @property
    def taste(self) -> "TasteSpace | None":
        """The model's taste space, if it has one. It follows `with_items`."""
        return None

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        """The model after these items were added or edited. New items take the next free indexes."""
        return self

    def report(self) -> dict[str, Any]:
        """What training chose and measured, as JSON values."""
        return {}


@dataclass(frozen=True)
class Run:
    """What a fit needs besides data and parameters."""

    seed: int = 0
    progress: Callable[[float, str], None] = lambda share, stage: None

    def between(self, start: float, end: float) -> "Run":
        """The run of one step, whose progress fills this stretch of the whole."""
        return Run(self.seed, lambda share, stage: self.progress(start + share * (end - start), stage))


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    fit: Callable[[Dataset, Params, Run], Model]
    params: tuple[Param, ...] = ()
    validates: bool = False  # whether its model's report already holds "validation"


def top(scores: Floats, eligible: Bools, count: int = POOL) -> Ints:
    """The `count` eligible items with the highest scores, in no order. Ties go to the lower index."""
    eligible = eligible[: len(scores)]
    # The cut of a sample is no higher than the true one, and spares sorting most of a large catalogue.
    if len(eligible) > 64 * count and len(sample := scores[: len(eligible) : 16][eligible[::16]]) > count:
        eligible = eligible & (scores[: len(eligible)] >= np.partition(sample, -count)[-count])
    items = np.flatnonzero(eligible)
    if len(items) <= count:
        return items
    values = scores[items]
    cut = np.partition(values, -count)[-count]
    above = items[values > cut]
    return np.concatenate([above, items[values == cut][: count - len(above)]])


def lookup(values: Floats, items: Ints, default: float = 0.0) -> Floats:
    """`values[items]`, with a default for items added after training."""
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
