"""Describe the methods and their parameters, for the command line, the API and the dashboard's forms."""

import math
from typing import Any

from models import registry
from models.core.params import Param


def methods() -> list[dict[str, Any]]:
    """Return every method with its parameters, as JSON values."""
    return [
        {"name": method.name, "summary": method.summary, "params": [_describe(param) for param in method.params]}
        for method in registry.METHODS.values()
    ]


def _describe(param: Param) -> dict[str, Any]:
    described = {
        "name": param.name,
        "default": param.default,
        "allowed": param.allowed,
        "choices": param.choices,
        "help": param.help,
        "type": param.kind.__name__,
    }
    if math.isfinite(param.low):
        described["low"] = param.low
    if math.isfinite(param.high):
        described["high"] = param.high
    return described
