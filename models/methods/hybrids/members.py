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
_MAX_WEIGHT = 1000
_MEMBER = re.compile(r"\s*(?P<name>[a-z-]+)\s*(?::\s*(?P<weight>\d{0,3}\.?\d{1,9})\s*)?")


@dataclass(frozen=True)
class MembersParam(Param):
    """The parameter that names a hybrid's members, as in "ease:2,trending". Members take their default parameters."""

    methods: Mapping[str, Method] = field(default_factory=dict, repr=False, compare=False)
    weighted: bool = False  # whether a name may be followed by a colon and a weight

    @property
    def allowed(self) -> str:
        each = "NAME or NAME:WEIGHT" if self.weighted else "NAME"
        return f"up to {MAX_MEMBERS} different methods that are not hybrids, each as {each}, between commas"

    def parse(self, given: object) -> Any:
        text = super().parse(given)
        self.weights(text)
        return text

    def weights(self, text: str) -> dict[str, float]:
        """Return each member's weight by its name. Raises MethodError unless the text is a valid list of members."""
        where = f"params.{self.name}"
        malformed = MethodError(f"must be {self.allowed}, not {text!r}", field=where)
        parts = text.split(",", MAX_MEMBERS)
        if len(parts) > MAX_MEMBERS:
            raise malformed
        weights: dict[str, float] = {}
        for part in parts:
            member = _MEMBER.fullmatch(part)
            if not member or member["name"] in weights:
                raise malformed
            if member["weight"] and not self.weighted:
                raise malformed
            weight = float(member["weight"] or 1)
            if not 0 < weight <= _MAX_WEIGHT:
                raise malformed
            weights[member["name"]] = weight
        for name in weights:
            if name not in self.methods:
                raise MethodError(f"{name!r} cannot be a member; valid ones: {', '.join(self.methods)}", field=where)
        return weights

    def fit(self, text: str, data: Dataset, run: Run) -> list[Model]:
        """Fit the members that the text names. A member's error carries its name."""
        names = list(self.weights(text))
        models = []
        for done, name in enumerate(names):
            member_run = run.between(done / len(names), (done + 1) / len(names))
            try:
                fitted = fit(self.methods[name], data, {}, member_run)
            except MethodError as error:
                raise MethodError(f"{name}: {error.message}") from error
            models.append(fitted.model)
        return models


class Hybrid(Model):
    """A model that is made of other methods' models, its members."""

    names: list[str]
    members: list[Model]
    n_items: int

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> Self:
        members = [member.with_items(items, attributes) for member in self.members]
        n_items = max(self.n_items, int(items.max(initial=0)) + 1)
        return replace(self, members=members, n_items=n_items)

    def fallback(self, history: History, leader: int, profile_of: Callable[[int], Profile]) -> str | None:
        """Return the name of what the list falls back on, or None. `leader` is the member that leads the list.

        A member with one list for all, such as `trending`, names no fallback. It is one itself if the history told
        the personal members nothing.
        """
        leaders_fallback = profile_of(leader).fallback
        if leaders_fallback:
            return leaders_fallback
        personal = [at for at, member in enumerate(self.members) if not isinstance(member, FixedScores | Averages)]
        if not personal:
            return None if len(history) else self.names[leader]
        if leader in personal or any(not profile_of(member).fallback for member in personal):
            return None
        return self.names[leader]
