"""The experiment job: run the trials, and store each one's results as it ends."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from cascade_errors import InvalidError
from evaluation.experiments import comparison, experiment
from evaluation.experiments.design import Design, label
from evaluation.experiments.experiment import Batch, Totals
from evaluation.experiments.studies import STUDIES
from evaluation.experiments.trial import Setup, Trial
from service.experiments import retention
from service.experiments.result_writer import ResultWriter
from service.jobs import claims
from service.jobs.progress import Progress
from service.store import Store
from service.training import cluster
from service.training import snapshot as snapshots
from service.training.snapshot import Snapshot
from storage.evaluation import experiments, results
from storage.evaluation.results import WHOLE
from storage.operations.jobs import Claim
from storage.values import timestamps


def run(store: Store, claim: Claim, progress: Progress) -> None:
    """Run the experiment that the job's request names."""
    experiment_id = claim.request["experiment_id"]
    with store.connect() as connection:
        design = Design(**experiments.get(connection, experiment_id).design)
    progress(0, "reading ratings")
    snapshot = _read_data(store, design)
    setup, batches = experiment.prepare(snapshot.data, design)
    with store.write() as connection:
        results.clear(connection, experiment_id)  # an attempt that died may have left some
        experiments.update(connection, experiment_id, snapshot=_describe_data(setup, batches))
        claims.confirm(connection, claim)

    writer = ResultWriter(store, claim, snapshot, setup)
    with cluster.on_cluster(store.settings):
        trials = experiment.trials(setup, design, batches)
        totals = _store_trials(writer, design, batches, trials, progress)

    comparisons = comparison.compare(design, {variant: total.ratios for variant, total in totals.items()})
    for variant, total in totals.items():
        report = total.report(snapshot.data.n_items) | comparisons[variant]
        writer.save_report(variant, WHOLE, report)
    with store.write() as connection:
        experiments.update(connection, experiment_id, finished_at=timestamps.now())
        claims.succeed(connection, claim, {"experiment_id": experiment_id})
    retention.expire(store)


def _store_trials(
    writer: ResultWriter, design: Design, batches: Sequence[Batch], trials: Iterator[Trial | str], progress: Progress
) -> dict[int, Totals]:
    """Store the trials as they come. Return the totals of the variants that succeeded, by their numbers."""
    n_trials = len(design.variants) * len(batches)
    n_done = 0
    succeeded = {}
    for number, variant in enumerate(design.variants, 1):
        total: Totals | None = None
        error = None
        for batch in batches:
            progress(n_done / n_trials, label(variant))
            trial = next(trials)
            n_done += 1
            if isinstance(trial, str):
                error = error or trial
                writer.save_report(number, batch.batch, {"error": trial})
            else:
                of_batch = writer.save_trial(number, batch.batch, trial)
                total = total.plus(of_batch) if total else of_batch
        # A variant that missed a batch had an easier or a harder test than the others, so it has no total.
        if total and not error:
            succeeded[number] = total
            writer.save_report(number, WHOLE, total.report(writer.n_items))
        else:
            writer.save_report(number, WHOLE, {"error": error})
    if not succeeded:
        raise InvalidError(f"every method failed; the last with: {error}")
    return succeeded


def _read_data(store: Store, design: Design) -> Snapshot:
    """Return the stored ratings, or generated ones if the design's study brings its own."""
    generate = STUDIES[design.study].generate if design.study else None
    if not generate:
        return snapshots.take(store)
    data = generate(design.seed)
    user_ids = [f"generated-user-{user}" for user in range(data.n_users)]
    item_ids = [f"generated-item-{item}" for item in range(data.n_items)]
    shown = np.ones(data.n_items, bool)
    return Snapshot(data, user_ids, item_ids, shown, {"last_deletion": timestamps.now()})


def _describe_data(setup: Setup, batches: Sequence[Batch]) -> dict[str, Any]:
    """Return what the experiment's report says about its data and its split."""
    data = setup.data
    return {
        "split": setup.split.kind,
        "folds": setup.split.folds,
        "data": {"ratings": len(data), "users": data.n_users, "items": data.n_items, "scored_users": len(setup.users)},
        "scale": asdict(data.scale),
        "batches": [_describe_batch(batch) for batch in batches],
    }


def _describe_batch(batch: Batch) -> dict[str, Any]:
    described = batch._asdict()
    if batch.until is not None:
        described["until"] = int(batch.until * timestamps.SECOND)
    return described
