"""Run a design on a data set: cut the batches, run a trial for each variant and batch, and add up the results."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np

from cascade_errors import MethodError
from evaluation.experiments.design import Design
from evaluation.experiments.trial import Setup, Trial, run_trial
from evaluation.metrics import formulas, glossary, ratios
from evaluation.metrics.glossary import METRICS
from evaluation.metrics.ratios import Ratios
from models import registry
from models.core.data import Dataset, Ints
from models.features.content import fit_content
from models.numerics.parallel import parallel_map
from models.validation.kinds import check_support, make_fold

_MIN_WORK_FOR_PROCESSES = 2_000_000  # ratings × trials; a process takes seconds to start
_MAX_RATINGS_AT_ONCE = 20_000_000  # in all the fits that run side by side, which bounds their memory


class Batch(NamedTuple):
    """One fold of the split, as reports describe it."""

    batch: int  # its number, from 1
    train: int  # how many rows it learns
    test: int  # how many it is tested on
    until: float | None  # the time of its newest test row


def prepare(data: Dataset, design: Design) -> tuple[Setup, list[Batch]]:
    """Return what the trials share, and the batches. Those with nothing to learn or nothing to test are left out."""
    if not len(data):
        raise MethodError("there are no ratings to evaluate on; import some first")
    split = design.split_of(data)
    check_support(data, split.kind, "split")
    batches = []
    is_tested = np.zeros(data.n_users, bool)
    for number in range(split.folds):
        fold = make_fold(data, split, number)
        if len(fold.train) and len(fold.test):
            is_tested[fold.test.users] = True
            newest = float(np.fmax.reduce(fold.test.times))
            until = None if np.isnan(newest) else newest
            batches.append(Batch(number + 1, len(fold.train), len(fold.test), until))
    if not batches:
        problem = f"{split.kind!r} leaves nothing to learn or nothing to test in these ratings"
        if not split.repeats and data.events.has_repeats():
            problem += "; an item that the user already had is tested only with the option repeats"
        raise MethodError(problem, "split")

    shuffled_users = np.random.default_rng(design.seed).permutation(np.flatnonzero(is_tested))
    scored_users = np.sort(shuffled_users[: design.max_users])
    features = fit_content(data.item_attributes).encode(data.item_attributes)
    return Setup(data, split, scored_users, design.k, features), batches


def trials(setup: Setup, design: Design, batches: Sequence[Batch]) -> Iterator[Trial | str]:
    """Yield each trial, or why it failed: all batches of the first variant, then those of the second, and so on."""
    jobs = []
    for variant in design.variants:
        method = registry.find(variant["method"])
        for batch in batches:
            fold = batch.batch - 1
            jobs.append((setup, method, variant["params"], fold))

    n_ratings = len(setup.data.events)
    if n_ratings * len(jobs) < _MIN_WORK_FOR_PROCESSES:
        return parallel_map(run_trial, jobs, None)
    fits_in_memory = max(_MAX_RATINGS_AT_ONCE // n_ratings, 1)
    n_processes = min(joblib.cpu_count(), len(jobs), fits_in_memory)
    return parallel_map(run_trial, jobs, "processes", n_processes)


class Totals(NamedTuple):
    """The results of one or more trials of a variant, without their rows."""

    ratios: Ratios
    listed_items: Ints  # those that are in some list
    fit_seconds: float

    @classmethod
    def of(cls, trial: Trial) -> "Totals":
        listed_items = np.setdiff1d(trial.output.lists, formulas.EMPTY)
        return cls(trial.ratios, listed_items, trial.fit_seconds)

    def plus(self, other: "Totals") -> "Totals":
        return Totals(
            ratios=ratios.combine([self.ratios, other.ratios]),
            listed_items=np.union1d(self.listed_items, other.listed_items),
            fit_seconds=self.fit_seconds + other.fit_seconds,
        )

    def report(self, n_items: int) -> dict[str, Any]:
        """Return `metrics`, `intervals` and `fit_seconds`. A metric that does not apply is None."""
        coverage = formulas.coverage(len(self.listed_items), n_items)
        summary = glossary.summarise(self.ratios, coverage)
        metrics = {name: summary["metrics"].get(name) for name in METRICS}
        return {"metrics": metrics, "intervals": summary["intervals"], "fit_seconds": self.fit_seconds}
