"""The experiment job: run the trials, and store each one's results as it ends."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from cascade_errors import InvalidError
from evaluation.experiments import design as designs
from evaluation.experiments import experiment
from evaluation.experiments.design import Design
from evaluation.experiments.experiment import Measured
from evaluation.experiments.studies import STUDIES
from evaluation.experiments.trial import Setup, Trial
from evaluation.metrics.formulas import EMPTY
from service.experiments import retention
from service.jobs.progress import Progress
from service.store import Store
from service.training import cluster, snapshot
from service.training.snapshot import Snapshot
from storage.evaluation import experiments, results
from storage.evaluation.results import WHOLE, Key
from storage.values import timestamps

_USERS_AT_ONCE = 500  # in one transaction, which holds up other writers on SQLite


def run(store: Store, request: Mapping[str, Any], progress: Progress) -> dict[str, Any]:
    experiment_id = request["experiment_id"]
    with store.connect() as connection:
        design = Design(**experiments.get(connection, experiment_id).design)
    progress(0, "reading ratings")
    taken = _data(store, design)
    setup, batches = experiment.prepare(taken.data, design)
    with store.write() as connection:
        results.clear(connection, experiment_id)  # of an attempt that died
        experiments.update(connection, experiment_id, snapshot=_summary(setup, batches))

    writer, count = _Writer(store, taken, setup), len(design.variants) * len(batches)
    wholes: dict[int, Measured] = {}
    with cluster.spreading(store.settings):
        trials = experiment.trials(setup, design, batches)
        for number, variant in enumerate(design.variants, 1):
            whole, error = None, None
            for place, batch in enumerate(batches):
                progress(((number - 1) * len(batches) + place) / count, designs.label(variant))
                trial = next(trials)
                if isinstance(trial, str):
                    error = error or trial
                    writer.report(Key(experiment_id, number, batch.batch), {"error": trial})
                else:
                    measured = writer.trial(Key(experiment_id, number, batch.batch), trial)
                    whole = whole.plus(measured) if whole else measured
            # A method that missed a batch had an easier or a harder test than the others, so it has no total.
            if whole and not error:
                wholes[number] = whole
            report = {"error": error} if error else wholes[number].report(taken.data.n_items)
            writer.report(Key(experiment_id, number, WHOLE), report)
    if not wholes:
        raise InvalidError(f"every method failed; the last with: {error}")

    compared = experiment.compare(design, {number: whole.tally for number, whole in wholes.items()})
    for number, whole in wholes.items():
        writer.report(Key(experiment_id, number, WHOLE), whole.report(taken.data.n_items) | compared[number])
    with store.write() as connection:
        experiments.update(connection, experiment_id, finished_at=timestamps.now())
    retention.expire(store)
    return {"experiment_id": experiment_id}


def _data(store: Store, design: Design) -> Snapshot:
    if not (design.study and (generate := STUDIES[design.study].generate)):
        return snapshot.take(store)
    data = generate(design.seed)
    users = [f"generated-user-{user}" for user in range(data.n_users)]
    items = [f"generated-item-{item}" for item in range(data.n_items)]
    return Snapshot(data, users, items, np.ones(data.n_items, bool), {"taken_at": timestamps.now()})


def _summary(setup: Setup, batches: list[experiment.Batch]) -> dict[str, Any]:
    data = setup.data
    return {
        "split": setup.split.kind,
        "folds": setup.split.folds,
        "data": {"ratings": len(data), "users": data.n_users, "items": data.n_items, "scored_users": len(setup.users)},
        "scale": asdict(data.scale),
        "batches": [
            batch._asdict() | {"until": batch.until and int(batch.until * timestamps.SECOND)} for batch in batches
        ],
    }


class _Writer:
    """Stores reports, and users' rows for as long as the retention has room for them."""

    def __init__(self, store: Store, taken: Snapshot, setup: Setup) -> None:
        self._store, self._taken, self._setup = store, taken, setup
        self._room = store.settings.keep_result_rows

    def report(self, key: Key, report: Mapping[str, Any], kept_rows: int = 0) -> None:
        with self._store.write() as connection:
            results.save(connection, key, report, kept_rows)

    def trial(self, key: Key, trial: Trial) -> Measured:
        measured, size = Measured.of(trial), len(trial.items) + int(np.count_nonzero(trial.answers.lists != EMPTY))
        kept = size if size <= self._room else 0
        self._room -= kept
        self.report(key, measured.report(self._setup.data.n_items), kept)  # first, so that retention knows of the rows
        if kept:
            for rows in self._users(trial):
                with self._store.write() as connection:
                    results.add_users(connection, key, rows, self._taken.summary["taken_at"])
        return measured

    def _users(self, trial: Trial) -> Iterator[list[dict[str, Any]]]:
        item_ids, answers = self._taken.item_ids, trial.answers
        verdicts = [None] * len(trial.items) if answers.accepted is None else answers.accepted.tolist()
        columns = [item_ids[item] for item in trial.items], _plain(trial.ratings), _plain(answers.predicted)
        ratings = list(zip(*columns, trial.liked.tolist(), verdicts, strict=True))
        values = {name: _plain(ratio.by_user()) for name, ratio in trial.tally.items() if ratio.users}
        places, starts, counts = np.unique(trial.owners, return_index=True, return_counts=True)
        for first in range(0, len(places), _USERS_AT_ONCE):
            some = slice(first, first + _USERS_AT_ONCE)
            yield [
                {
                    "user_id": self._taken.user_ids[self._setup.users[place]],
                    "ratings": ratings[start : start + count],
                    "recommended": [item_ids[item] for item in answers.lists[place].tolist() if item != EMPTY],
                    "metrics": {name: column[place] for name, column in values.items() if column[place] is not None},
                }
                for place, start, count in zip(places[some], starts[some], counts[some], strict=True)
            ]


def _plain(values: Any) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.astype(float).round(5).tolist()]
