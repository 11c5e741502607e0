"""The design of an experiment: methods with parameters, a split and a seed."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cascade_errors import MethodError
from evaluation.metrics.glossary import METRICS
from models import registry
from models.core.data import Dataset
from models.core.params import Param, parse_params
from models.validation.kinds import KINDS, named_kind
from models.validation.metrics import TOP
from models.validation.rows import Split
from models.validation.splits import choose_split

MAX_VARIANTS = 100
USUAL_METHODS = (registry.DEFAULT, "ease", "item-knn", "popular")

SETTINGS = (
    Param("split", str, None, "Default: kfold if there are folds, else what suits the data.", choices=tuple(KINDS)),
    Param("folds", int, None, "How many batches. Default: 5 for kfold, 10 for prequential, else 1.", 1, 100),
    Param("test_share", float, 0.2, "The share of ratings, sessions or users that a batch holds out.", 0.01, 0.9),
    Param("repeats", bool, False, "Let lists offer a user's own items again, and count a held-out repeat as a hit."),
    Param("metric", str, "ndcg", "The metric that picks the winner.", choices=tuple(METRICS)),
    Param("k", int, TOP, "The length of the lists.", 1, 100),
    Param("max_users", int, 5000, "Score a random sample of at most this many users.", 1, 100_000),
    Param("seed", int, 0, "The same data and seed give the same results.", 0, 2**31 - 1),
)


@dataclass(frozen=True)
class Design:
    """A checked experiment. All fields are JSON values, and `SETTINGS` describes most of them.

    A variant is one `method` with its `params`, which have one value for each parameter that is set.
    """

    variants: list[dict[str, Any]]
    split: str | None
    folds: int | None
    test_share: float
    metric: str
    k: int
    max_users: int
    seed: int
    study: str | None = None
    repeats: bool = False  # designs that release 0.1.0 stored lack it

    def split_of(self, data: Dataset) -> Split:
        """Return the split of this data. By default its kind is the one that training validates by."""
        kind = self.split or named_kind(choose_split(data))
        folds = self.folds or KINDS[kind].folds
        return Split(kind, folds, self.test_share, self.seed, self.repeats)


def plan(methods: Sequence[Mapping[str, Any]] = (), study: str | None = None, **given: Any) -> Design:
    """Check a request and return its design.

    Each entry of `methods` has a `method` and perhaps `params`, in which lists of values make a grid.
    """
    settings = _parse_settings(given)
    entries = methods or [{"method": name} for name in USUAL_METHODS]
    variants: list[dict[str, Any]] = []
    for entry in entries:
        for variant in _expand_grid(entry):
            if variant not in variants:
                variants.append(variant)
        _check_size(len(variants))
    return Design(variants, study=study, **settings)


def _parse_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a value for each of `SETTINGS`."""
    settings: dict[str, Any] = {param.name: param.default for param in SETTINGS}
    try:
        settings |= parse_params(SETTINGS, given)
    except MethodError as error:
        # In a request these are fields of their own, and not inside `params`.
        field = (error.field or "").removeprefix("params.")
        raise MethodError(error.message, field) from None
    if settings["split"] is None and settings["folds"] not in (None, 1):
        settings["split"] = "kfold"
    if settings["split"] == "kfold" and settings["folds"] == 1:
        raise MethodError("must be at least 2 for kfold", "folds")
    return settings


def _expand_grid(entry: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a variant for each combination of the entry's values."""
    method = registry.find(entry["method"])
    grid = {}
    for name, given in entry.get("params", {}).items():
        values = given if isinstance(given, list) else [given]
        if not values:
            raise MethodError("must have at least one value", f"params.{name}")
        grid[name] = values
    _check_size(math.prod(len(values) for values in grid.values()))

    variants = []
    for combination in itertools.product(*grid.values()):
        chosen = dict(zip(grid, combination, strict=True))
        variants.append({"method": method.name, "params": parse_params(method.params, chosen)})
    return variants


def _check_size(n_variants: int) -> None:
    if n_variants > MAX_VARIANTS:
        raise MethodError(f"these make more than {MAX_VARIANTS} combinations of a method and parameters", "methods")


def from_text(methods: Sequence[str], params: Mapping[str, str]) -> list[dict[str, Any]]:
    """Return the entries for `plan`, from the texts of a command line or a form.

    A parameter given as KEY goes to every method that has it. One given as METHOD.KEY goes to that method alone.
    """
    entries = []
    unused_keys = set(params)
    for name in methods:
        given = {}
        for param in registry.find(name).params:
            for key in (param.name, f"{name}.{param.name}"):  # the second overrides the first
                if key in params:
                    given[param.name] = _split_values(param, params[key])
                    unused_keys.discard(key)
        entries.append({"method": name, "params": given})
    if unused_keys:
        valid = dict.fromkeys(param.name for name in methods for param in registry.find(name).params)
        listed = ", ".join(valid) or "none"
        raise MethodError(f"no named method has it; valid ones: {listed}", f"params.{min(unused_keys)}")
    return entries


def to_text(method: str, grid: Mapping[str, Sequence[Any]]) -> dict[str, str]:
    """Return each parameter's values as the text that `from_text` reads."""
    params = [param for param in registry.find(method).params if param.name in grid]
    return {param.name: f"{_separator(param)} ".join(map(str, grid[param.name])) for param in params}


def _split_values(param: Param, text: str) -> list[str]:
    return [value.strip() for value in text.split(_separator(param))]


def _separator(param: Param) -> str:
    """Return a comma, or a semicolon where a value is free text, such as a hybrid's list of methods."""
    is_free_text = param.kind is str and not param.choices
    return ";" if is_free_text else ","


def labels(variants: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return each variant's label. Where a method has several variants, it shows only the parameters that differ."""
    found = []
    for variant in variants:
        params = variant["params"]
        siblings = [other["params"] for other in variants if other["method"] == variant["method"]]
        if len(siblings) > 1:
            common = set.intersection(*(set(sibling.items()) for sibling in siblings))
            params = {name: value for name, value in params.items() if (name, value) not in common}
        found.append(label({"method": variant["method"], "params": params}))
    return found


def label(variant: Mapping[str, Any]) -> str:
    """Return a variant's name for display, such as `trending half_life=0.05`."""
    words = [variant["method"]]
    for name, value in variant["params"].items():
        text = f"{value:g}" if type(value) is float else str(value)
        words.append(f"{name}={text}")
    return " ".join(words)
