"""What an experiment is: methods with parameters, a split and a seed."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cascade_errors import MethodError
from evaluation.experiments.splits import KINDS, Split, suited_to
from evaluation.metrics.glossary import METRICS
from models import registry
from models.core.data import Dataset
from models.core.params import Param, parse_params
from models.validation.metrics import TOP

MAX_VARIANTS = 100
USUAL_METHODS = (registry.DEFAULT, "ease", "item-knn", "popular")

SETTINGS = (
    Param("split", str, None, "Default: kfold if there are folds, else what suits the data.", choices=tuple(KINDS)),
    Param("folds", int, None, "How many batches. Default: 5 for kfold, 10 for prequential, else 1.", 1, 100),
    Param("test_share", float, 0.2, "The share of ratings that a batch holds out.", 0.01, 0.9),
    Param("metric", str, "ndcg", "The metric that picks the winner.", choices=tuple(METRICS)),
    Param("k", int, TOP, "The length of the lists.", 1, 100),
    Param("max_users", int, 5000, "Score a random sample of at most this many users.", 1, 100_000),
    Param("seed", int, 0, "The same data and seed give the same results.", 0, 2**31 - 1),
)


@dataclass(frozen=True)
class Design:
    """All fields are JSON values. A variant is one method with one value for each parameter that is set."""

    variants: list[dict[str, Any]]
    split: str | None
    folds: int | None
    test_share: float
    metric: str
    k: int
    max_users: int
    seed: int
    study: str | None = None

    def split_of(self, data: Dataset) -> Split:
        kind = self.split or suited_to(data)
        return Split(kind, self.folds or KINDS[kind].folds, self.test_share, self.seed)


def plan(methods: Sequence[Mapping[str, Any]] = (), study: str | None = None, **given: Any) -> Design:
    """A checked design, from entries of `method` and `params`, where lists of values make a grid."""
    try:
        settings: dict[str, Any] = {param.name: param.default for param in SETTINGS} | parse_params(SETTINGS, given)
    except MethodError as error:
        raise MethodError(error.message, (error.field or "").removeprefix("params.")) from None
    if settings["split"] is None and settings["folds"] not in (None, 1):
        settings["split"] = "kfold"
    if settings["split"] == "kfold" and settings["folds"] == 1:
        raise MethodError("must be at least 2 for kfold", "folds")
    variants: list[dict[str, Any]] = []
    for entry in methods or [{"method": name} for name in USUAL_METHODS]:
        variants += [variant for variant in _grid(entry) if variant not in variants]
        _check_size(len(variants))
    return Design(variants, study=study, **settings)


def from_text(methods: Sequence[str], params: Mapping[str, str]) -> list[dict[str, Any]]:
    """Entries for `plan`. A parameter goes to every method that has it, or as METHOD.KEY to that one."""
    entries, unused = [], set(params)
    for name in methods:
        keys = {key: param for param in registry.find(name).params for key in (param.name, f"{name}.{param.name}")}
        given = {param.name: _values(param, params[key]) for key, param in keys.items() if key in params}
        entries.append({"method": name, "params": given})
        unused -= keys.keys()
    if unused:
        valid = dict.fromkeys(param.name for name in methods for param in registry.find(name).params)
        raise MethodError(f"no named method has it; valid ones: {', '.join(valid) or 'none'}", f"params.{min(unused)}")
    return entries


def _values(param: Param, text: str) -> list[str]:
    """Between commas; or between semicolons where a value is free text, such as a hybrid's list of methods."""
    return [value.strip() for value in text.split(";" if param.kind is str and not param.choices else ",")]


def _grid(entry: Mapping[str, Any]) -> list[dict[str, Any]]:
    method = registry.find(entry["method"])
    axes = {name: given if isinstance(given, list) else [given] for name, given in entry.get("params", {}).items()}
    if empty := [name for name, values in axes.items() if not values]:
        raise MethodError("must have at least one value", f"params.{empty[0]}")
    _check_size(math.prod(map(len, axes.values())))
    points = (
        parse_params(method.params, dict(zip(axes, row, strict=True))) for row in itertools.product(*axes.values())
    )
    distinct = {tuple(params.items()): params for params in points}
    return [{"method": method.name, "params": params} for params in distinct.values()]


def _check_size(count: int) -> None:
    if count > MAX_VARIANTS:
        raise MethodError(f"these make more than {MAX_VARIANTS} combinations of a method and parameters", "methods")


def labels(variants: Sequence[Mapping[str, Any]]) -> list[str]:
    """Without the parameters that several variants of a method all share."""
    named = []
    for variant in variants:
        kin = [other["params"] for other in variants if other["method"] == variant["method"]]
        shared = set.intersection(*(set(params.items()) for params in kin)) if len(kin) > 1 else set()
        named.append(
            label({**variant, "params": dict(pair for pair in variant["params"].items() if pair not in shared)})
        )
    return named


def label(variant: Mapping[str, Any]) -> str:
    shown = (
        f"{name}={format(value, 'g' if type(value) is float else '')}" for name, value in variant["params"].items()
    )
    return " ".join([variant["method"], *shown])
