"""The methods that a hybrid is made of."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cascade_errors import MethodError
from models.core.data import Attributes, Dataset, History, Ints
from models.core.method import Method, Model, Profile, Run
from models.core.params import Param
from models.methods.baselines.averages import Averages
from models.methods.baselines.popularity import FixedScores
from models.training import fit

MAX_MEMBERS = 6
_MEMBER = re.compile(r"\s*([a-z-]+)\s*(?::\s*(\d{0,3}\.?\d{1,9})\s*)?")


@dataclass(frozen=True)
class Members(Param):
    """Names of methods between commas, each perhaps with a colon and a weight. They take their default parameters."""

    methods: Mapping[str, Method] = field(default_factory=dict, repr=False, compare=False)
    weighted: bool = False

    @property
    def allowed(self) -> str:
        each = "NAME or NAME:WEIGHT" if self.weighted else "NAME"
        return f"up to {MAX_MEMBERS} different methods that are not hybrids, each as {each}, between commas"

    def parse(self, given: object) -> Any:
        self.weights(super().parse(given))
        return given

    def weights(self, text: str) -> dict[str, float]:
        where, members = f"params.{self.name}", [_MEMBER.fullmatch(part) for part in text.split(",", MAX_MEMBERS)]
        weights = {found[1]: float(found[2] or 1) for found in members if found and (self.weighted or not found[2])}
        if (
            not len(members) == len(weights) <= MAX_MEMBERS
            or not 0 < min(weights.values()) <= max(weights.values()) <= 1000
        ):
            raise MethodError(f"must be {self.allowed}, not {text!r}", field=where)
        if unknown := [name for name in weights if name not in self.methods]:
            raise MethodError(f"{unknown[0]!r} cannot be a member; valid ones: {', '.join(self.methods)}", field=where)
        return weights

    def fit(self, text: str, data: Dataset, run: Run) -> list[Model]:
        names, models = list(self.weights(text)), []
        for at, name in enumerate(names):
            try:
                models.append(
                    fit(self.methods[name], data, {}, run.between(at / len(names), (at + 1) / len(names))).model
                )
            except MethodError as error:
                raise MethodError(f"{name}: {error.message}") from error
        return models


class Hybrid(Model):
    names: list[str]
    members: list[Model]
    n_items: int

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        members = [member.with_items(items, attributes) for member in self.members]
        return replace(self, members=members, n_items=max(self.n_items, int(items.max(initial=0)) + 1))

    def fallback(self, history: History, leader: int, profile_of: Callable[[int], Profile]) -> str | None:
        """What the list falls back on, given the member that leads it.

        A member with one list for all, such as `trending`, names no fallback. It is one itself if the history told
        the personal members nothing.
        """
        if named := profile_of(leader).fallback:
            return named
        personal = [at for at, member in enumerate(self.members) if not isinstance(member, FixedScores | Averages)]
        informed = leader in personal or any(not profile_of(at).fallback for at in personal)
        return None if informed or (not personal and len(history)) else self.names[leader]
