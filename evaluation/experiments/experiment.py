"""Run a design on a data set, and report on each variant for the data set and for each batch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np

from cascade_errors import MethodError
from evaluation.experiments.design import Design
from evaluation.experiments.trial import Setup, Trial, run_trial
from evaluation.metrics import formulas, glossary, tally
from evaluation.metrics.glossary import METRICS
from evaluation.metrics.tally import Tally
from models import registry
from models.core.data import Dataset, Ints
from models.features.content import fit_content
from models.numerics.parallel import parallel_map

_WORTH_PROCESSES = 2_000_000  # ratings × trials; a process takes seconds to start
_IN_FLIGHT = 20_000_000  # ratings that may be in fits at once


class Batch(NamedTuple):
    batch: int  # from 1
    train: int
    test: int
    until: float | None  # the time of its newest test row


def prepare(data: Dataset, design: Design) -> tuple[Setup, list[Batch]]:
    """Batches with nothing to learn or nothing to test are left out."""
    if not len(data):
        raise MethodError("there are no ratings to evaluate on; import some first")
    split, batches, tested = design.split_of(data), [], np.zeros(data.n_users, bool)
    for fold in range(split.folds):
        train, test = split.cut(data, fold)
        if train.any() and test.any():
            tested[data.users[test]] = True
            until = float(np.fmax.reduce(data.times[test]))
            batches.append(Batch(fold + 1, int(train.sum()), int(test.sum()), None if np.isnan(until) else until))
    if not batches:
        raise MethodError(f"{split.kind!r} leaves nothing to learn or nothing to test in these ratings", "split")
    users = np.sort(np.random.default_rng(design.seed).permutation(np.flatnonzero(tested))[: design.max_users])
    features = fit_content(data.item_attributes).encode(data.item_attributes)
    return Setup(data, split, users, design.k, features), batches


def trials(setup: Setup, design: Design, batches: Sequence[Batch]) -> Iterator[Trial | str]:
    """Each variant's batches in turn."""
    jobs = [
        (setup, registry.find(variant["method"]), variant["params"], batch.batch - 1)
        for variant in design.variants
        for batch in batches
    ]
    if len(setup.data) * len(jobs) < _WORTH_PROCESSES:
        return parallel_map(run_trial, jobs, None)
    return parallel_map(
        run_trial, jobs, "processes", max(1, min(joblib.cpu_count(), len(jobs), _IN_FLIGHT // len(setup.data)))
    )


class Measured(NamedTuple):
    """What is left of one or more trials once their rows are stored."""

    tally: Tally
    listed: Ints
    fit_seconds: float

    @classmethod
    def of(cls, trial: Trial) -> "Measured":
        return cls(trial.tally, np.setdiff1d(trial.answers.lists, formulas.EMPTY), trial.fit_seconds)

    def plus(self, other: "Measured") -> "Measured":
        both = tally.total([self.tally, other.tally])
        return Measured(both, np.union1d(self.listed, other.listed), self.fit_seconds + other.fit_seconds)

    def report(self, catalogue: int) -> dict[str, Any]:
        summary = glossary.summarise(self.tally, formulas.coverage(len(self.listed), catalogue))
        return summary | {"metrics": dict.fromkeys(METRICS) | summary["metrics"], "fit_seconds": self.fit_seconds}


def compare(design: Design, tallies: Mapping[int, Tally]) -> dict[int, dict[str, Any]]:
    """For each variant and metric: its difference from the best variant, and for how many users it beats the rest."""
    compared: dict[int, dict[str, Any]] = {variant: {"versus_best": {}, "wins": {}} for variant in tallies}
    for name in METRICS:
        ratios = {variant: found[name] for variant, found in tallies.items() if name in found and found[name].users}
        values = {variant: ratio.value() for variant, ratio in ratios.items()}
        if (winner := glossary.best(name, values)) is None:
            continue
        for variant, ratio in ratios.items():
            if variant != winner and (gap := tally.difference(ratio, ratios[winner])):
                compared[variant]["versus_best"][name] = {"difference": gap[0], "interval": gap[1]}
        finalists = _best_of_each_method(design, name, values)
        for variant, count in zip(finalists, _wins(name, [ratios[one] for one in finalists]), strict=True):
            compared[variant]["wins"][name] = count
    return compared


def _best_of_each_method(design: Design, metric: str, values: Mapping[int, float | None]) -> list[int]:
    """A method's variants would split its users between them."""
    by_method: dict[str, dict[int, float | None]] = {}
    for variant, value in values.items():
        by_method.setdefault(design.variants[variant - 1]["method"], {})[variant] = value
    return [best for theirs in by_method.values() if (best := glossary.best(metric, theirs)) is not None]


def _wins(metric: str, ratios: Sequence[tally.Ratio]) -> list[int]:
    """A tie is nobody's win."""
    losses = np.array([ratio.by_user() for ratio in ratios]) * (1 if METRICS[metric].lower_is_better else -1)
    leading = np.isclose(losses, np.fmin.reduce(losses), rtol=0, atol=1e-9)
    return (leading & (leading.sum(axis=0) == 1)).sum(axis=1).tolist()
