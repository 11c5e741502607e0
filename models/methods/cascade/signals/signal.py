"""The interface of a signal: one named reason to rank an item high or low."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.params import Params
from models.core.parts import Part
from models.methods.cascade.catalogue import Catalogue
from models.methods.cascade.user_context import Candidates, SharedModels, UserContext
from models.methods.cascade.weighted_history import VIEWS


@dataclass(frozen=True)
class TrainingSet:
    """What a signal is fitted on."""

    data: Dataset
    ages: Floats  # of each row of the data: the share of all rows that are newer
    features: csr_array  # of each item
    repeats: bool  # whether users come back to items
    shared: SharedModels
    params: Params
    seed: int


class Signal(Part, ABC):
    """Gives the ranker a few numbers for each candidate. Its fields are what it keeps from training."""

    name: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]  # the names of the numbers
    prior: ClassVar[Mapping[str, float]] = {}  # the outputs' weights where there is too little data to learn them
    identifies: ClassVar[bool] = False  # whether its outputs help to tell which item it is, like a fingerprint

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        """Return the fitted signal, or None if the data lacks what it needs."""
        return cls()

    @abstractmethod
    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        """Return outputs × candidates."""

    def explain(self, user: UserContext, candidates: Candidates, slopes: Floats) -> Floats | float:
        """Return history items × candidates: what each adds to each score, given the score's slope in each output."""
        return 0.0

    def with_items(self, items: Ints, features: csr_array, catalogue: Catalogue) -> Self:
        """Return the signal after these items were added or edited. The catalogue already shows that."""
        return self


class HistorySignal(Signal):
    """A weighted sum of the candidate's similarity with each history item, once for each view."""

    outputs = VIEWS

    @abstractmethod
    def similarities(self, user: UserContext, candidates: Candidates) -> Floats:
        """Return history items × candidates."""

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        return user.weighted.weights @ self.similarities(user, candidates)

    def explain(self, user: UserContext, candidates: Candidates, slopes: Floats) -> Floats:
        return (user.weighted.weights.T @ slopes) * self.similarities(user, candidates)


class ItemSignal(Signal):
    """Numbers that training works out for each item, and that are the same for every user."""

    identifies = True

    table: Floats  # items × outputs; the last row stands for every item added since training

    @classmethod
    def of(cls, *columns: Floats) -> Self:
        """Return the signal, given an array for each output. An item without rows should have 0 in each."""
        table = np.column_stack(columns).astype(np.float32)
        return cls(np.pad(table, ((0, 1), (0, 0))))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        return self.table.take(candidates.items, axis=0, mode="clip").T


def for_all(candidates: Candidates, *values: float) -> Floats:
    """Return outputs × candidates, for outputs that describe the request and not the candidate."""
    return np.array(values, np.float32)[:, None].repeat(len(candidates.items), axis=1)
