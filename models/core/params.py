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
    kind: type[bool] | type[int] | type[float] | type[str]
    default: int | float | str | None
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        """The allowed values in words, for help texts and errors."""
        if self.kind is str:
            return f"one of {', '.join(self.choices)}" if self.choices else "text"
        if self.kind is bool:
            return "true or false"
        noun = "a whole number" if self.kind is int else "a number"
        return f"{noun} from {self.low:.10g} to {self.high:.10g}"

    def parse(self, given: object) -> Any:
        """Return the typed value of a JSON value or of command-line text. Raise MethodError if it is not allowed."""
        value: object
        if self.kind is str:
            value = self._as_text(given)
        elif self.kind is bool:
            value = given if isinstance(given, bool) else None
        else:
            value = self._as_number(given)
        if value is None:
            raise MethodError(f"must be {self.allowed}, not {reprlib.repr(given)}", field=f"params.{self.name}")
        return value

    def _as_text(self, given: object) -> str | None:
        if not isinstance(given, str):
            return None
        if self.choices and given not in self.choices:
            return None
        return given

    def _as_number(self, given: object) -> int | float | None:
        if isinstance(given, list | dict):  # one that is nested deeply cannot even be printed
            return None
        try:
            number = float(str(given))  # by way of text, so that True is not 1
        except ValueError:
            return None
        if not math.isfinite(number) or not self.low <= number <= self.high:
            return None
        if self.kind is int:
            return int(number) if number.is_integer() else None
        return number


def parse_params(declared: Sequence[Param], given: Params) -> dict[str, Any]:
    """Return the given parameters, checked and typed. Defaults are not added."""
    by_name = {param.name: param for param in declared}
    unknown = sorted(given.keys() - by_name.keys())
    if unknown:
        valid = ", ".join(by_name) or "none"
        raise MethodError(f"unknown parameter; valid ones: {valid}", field=f"params.{unknown[0]}")
    return {name: by_name[name].parse(given[name]) for name in sorted(given)}
