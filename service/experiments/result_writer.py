"""Store the results of a running experiment."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evaluation.experiments.experiment import Totals
from evaluation.experiments.trial import Setup, Trial
from evaluation.metrics.formulas import EMPTY
from models.core.data import Floats
from service.jobs import claims
from service.store import Store
from service.training.snapshot import Snapshot
from storage.evaluation import results
from storage.evaluation.results import Key
from storage.operations.jobs import Claim

_USERS_PER_TRANSACTION = 500  # on SQLite, a transaction holds up all other writers


class ResultWriter:
    """Stores every report of one experiment, and its users' results until `keep_result_rows` is used up."""

    def __init__(self, store: Store, claim: Claim, snapshot: Snapshot, setup: Setup) -> None:
        self.n_items = snapshot.data.n_items
        self._store = store
        self._claim = claim
        self._experiment_id = claim.request["experiment_id"]
        self._snapshot = snapshot
        self._setup = setup
        self._rows_left = store.settings.keep_result_rows

    def save_report(self, variant: int, batch: int, report: Mapping[str, Any], kept_rows: int = 0) -> None:
        """Store a variant's report for one batch, or for `WHOLE`. It replaces an earlier one."""
        key = Key(self._experiment_id, variant, batch)
        with self._store.write() as connection:
            results.save(connection, key, report, kept_rows)
            claims.confirm(connection, self._claim)

    def save_trial(self, variant: int, batch: int, trial: Trial) -> Totals:
        """Store a trial's report, and its users' results if all of them fit. Return its totals."""
        totals = Totals.of(trial)
        n_listed = int(np.count_nonzero(trial.output.lists != EMPTY))
        n_rows = len(trial.items) + n_listed
        kept_rows = n_rows if n_rows <= self._rows_left else 0
        self._rows_left -= kept_rows
        # The report goes first, so that retention knows of the rows even if the job dies while it writes them.
        self.save_report(variant, batch, totals.report(self.n_items), kept_rows)
        if kept_rows:
            self._save_users(Key(self._experiment_id, variant, batch), trial)
        return totals

    def _save_users(self, key: Key, trial: Trial) -> None:
        last_deletion = self._snapshot.summary["last_deletion"]
        user_results = self._user_results(trial)
        while some := list(itertools.islice(user_results, _USERS_PER_TRANSACTION)):
            with self._store.write() as connection:
                results.add_users(connection, key, some, last_deletion)
                claims.confirm(connection, self._claim)

    def _user_results(self, trial: Trial) -> Iterator[dict[str, Any]]:
        """Yield the test ratings, the list and the metrics of each user who has a test row."""
        item_ids = self._snapshot.item_ids
        rating_rows = self._rating_rows(trial)
        metrics = {name: _to_json(ratio.by_user()) for name, ratio in trial.ratios.items() if ratio.n_measured}
        positions, first_rows, row_counts = np.unique(trial.row_users, return_index=True, return_counts=True)
        for position, first_row, n_rows in zip(positions, first_rows, row_counts, strict=True):
            user = self._setup.users[position]
            listed = trial.output.lists[position].tolist()
            yield {
                "user_id": self._snapshot.user_ids[user],
                "ratings": rating_rows[first_row : first_row + n_rows],
                "recommended": [item_ids[item] for item in listed if item != EMPTY],
                "metrics": {name: values[position] for name, values in metrics.items() if values[position] is not None},
            }

    def _rating_rows(self, trial: Trial) -> list[tuple[Any, ...]]:
        """Return the test rows, each with the values of `user_records.RATING_FIELDS`."""
        item_ids = [self._snapshot.item_ids[item] for item in trial.items]
        ratings = _to_json(trial.ratings)
        predicted = _to_json(trial.output.predicted)
        accepted = trial.output.accepted
        verdicts = [None] * len(item_ids) if accepted is None else accepted.tolist()
        return list(zip(item_ids, ratings, predicted, trial.liked.tolist(), verdicts, strict=True))


def _to_json(values: Floats) -> list[float | None]:
    """Round the values for storing, and turn NaN into None."""
    rounded = values.astype(float).round(5)
    return [None if math.isnan(value) else value for value in rounded.tolist()]
