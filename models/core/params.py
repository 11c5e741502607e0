"""A method's parameters, declared once for the command line, the API and the docs."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cascade_errors import MethodError

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Param:
    """One parameter. A default of None means that training chooses the value."""

    name: str
    kind: type[int] | type[float] | type[str]
    default: int | float | str | None
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if self.kind is str:
            return f"one of {', '.join(self.choices)}" if self.choices else "text"
        return f"{'a whole number' if self.kind is int else 'a number'} from {self.low:.10g} to {self.high:.10g}"

    def parse(self, given: object) -> Any:
        """The value, from JSON or from command-line text."""
        error = MethodError(f"must be {self.allowed}, not {reprlib.repr(given)}", field=f"params.{self.name}")
        if self.kind is str:
            if not isinstance(given, str) or (self.choices and given not in self.choices):
                raise error
            return given
        if isinstance(given, list | dict):
            raise error
        try:
            number = float(str(given))
        except ValueError:
            raise error from None
        if not (math.isfinite(number) and self.low <= number <= self.high and self.kind(number) == number):
            raise error
        return self.kind(number)


def parse_params(declared: Sequence[Param], given: Params) -> dict[str, Any]:
    """The given parameters, checked and typed, without defaults."""
    by_name = {param.name: param for param in declared}
    if unknown := sorted(given.keys() - by_name.keys()):
        raise MethodError(
            f"unknown parameter; valid ones: {', '.join(by_name) or 'none'}", field=f"params.{unknown[0]}"
        )
    return {name: by_name[name].parse(given[name]) for name in sorted(given)}
