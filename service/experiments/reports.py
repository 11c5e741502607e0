"""Read an experiment's results at each level: the whole data set, a batch, a user."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cascade_errors import NotFoundError
from evaluation.experiments import design as designs
from evaluation.experiments.studies import STUDIES
from evaluation.metrics import glossary
from evaluation.metrics.glossary import METRICS
from service.store import Store
from storage import files
from storage.evaluation import experiments, results, user_records
from storage.evaluation.results import WHOLE, Key

_EMPTY_REPORT: dict[str, Any] = {"metrics": {}, "intervals": {}, "error": None}
_USER_METRICS = [name for name in METRICS if name != "coverage"]


def get(store: Store, experiment_id: int) -> dict[str, Any]:
    """Return an experiment's status, its design, and each variant's results so far."""
    with store.snapshot() as connection:
        row = experiments.get(connection, experiment_id)
        report_rows = results.reports(connection, [experiment_id])
    return _describe(row, report_rows)


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    """Return a page of experiments, newest first, without the results of their batches."""
    with store.snapshot() as connection:
        rows, total = experiments.page(connection, n, offset)
        report_rows = results.reports(connection, [row.experiment_id for row in rows], whole_only=True)
    described = []
    for row in rows:
        own_rows = [report_row for report_row in report_rows if report_row.experiment_id == row.experiment_id]
        described.append(_describe(row, own_rows))
    return {"items": described, "total": total}


def _describe(row: Any, report_rows: Sequence[Any]) -> dict[str, Any]:
    fields = row._asdict()
    design = asdict(designs.Design(**fields.pop("design")))  # with the defaults of settings that are newer than it
    # A row's dictionary has the snapshot under its column's name. There is none until a run has read the data.
    snapshot = fields.pop("basis") or {"data": None, "scale": None, "batches": []}
    variants = _describe_variants(design.pop("variants"), report_rows)
    was_cut_short = fields["status"] in ("cancelled", "failed")
    study = design["study"]
    return {
        **fields,
        **design,
        **snapshot,
        "generated": bool(study and STUDIES[study].generate),
        "winner": None if was_cut_short else best_variant(design["metric"], variants),
        "results": variants,
    }


def best_variant(metric: str, variants: Sequence[Mapping[str, Any]]) -> int | None:
    """Return the number of the best of the variants that have a value for the metric."""
    values = {variant["variant"]: variant["metrics"].get(metric) for variant in variants}
    return glossary.best(metric, values)


def _describe_variants(variants: Sequence[Mapping[str, Any]], report_rows: Sequence[Any]) -> list[dict[str, Any]]:
    """Return each variant with its report for the whole data set, and with those of its batches."""
    labels = designs.labels(variants)
    described = [
        {"variant": index + 1, "label": labels[index], **variant, **_EMPTY_REPORT, "batches": []}
        for index, variant in enumerate(variants)
    ]
    for row in report_rows:
        result = described[row.variant - 1]
        if row.batch == WHOLE:
            result.update(row.report)
        else:
            result["batches"].append({"batch": row.batch, **_EMPTY_REPORT, **row.report, "kept_rows": row.kept_rows})
    return described


def variant_of(experiment: Mapping[str, Any], variant: int) -> dict[str, Any]:
    """Return one variant's results, by its number from 1."""
    if not 1 <= variant <= len(experiment["results"]):
        raise NotFoundError(f"experiment {experiment['experiment_id']} has no variant {variant}", "variant")
    return experiment["results"][variant - 1]


def batch_of(result: Mapping[str, Any], batch: int) -> dict[str, Any]:
    """Return a variant's report for one batch, by its number."""
    for report in result["batches"]:
        if report["batch"] == batch:
            return report
    raise NotFoundError(f"{result['label']} has no result for batch {batch}", "batch")


class KeptBatches(NamedTuple):
    """Which of the batches that were scored still have their users' rows, and so are in an export."""

    n_kept: int
    missing: dict[str, list[int]]  # by the variant's label


def kept_batches(experiment: Mapping[str, Any]) -> KeptBatches:
    """Return what retention has left of an experiment's rows."""
    n_kept = 0
    missing: dict[str, list[int]] = {}
    for result in experiment["results"]:
        for report in result["batches"]:
            if report["kept_rows"]:
                n_kept += 1
            elif not report["error"]:
                missing.setdefault(result["label"], []).append(report["batch"])
    return KeptBatches(n_kept, missing)


def has_all_rows(experiment: Mapping[str, Any]) -> bool:
    """Return whether an export is whole: the experiment ran to its end, and retention has dropped nothing."""
    return experiment["status"] == "succeeded" and not kept_batches(experiment).missing


def users(store: Store, experiment_id: int, variant: int, batch: int, n: int, offset: int) -> dict[str, Any]:
    """Return a page of one batch's users, each with their true and predicted ratings, their list and their metrics."""
    with store.snapshot() as connection:
        experiments.get(connection, experiment_id)  # raises for an unknown experiment
        rows, total = results.users_page(connection, Key(experiment_id, variant, batch), n, offset)
    return {"items": [user_records.describe_result(row) for row in rows], "total": total}


class ExportTable(NamedTuple):
    """A table that an experiment can be exported as."""

    columns: Mapping[str, type]  # after the four that every table begins with
    rows_of: Callable[[Any], Iterator[Sequence[Any]]]  # from one user's stored result


def _rating_rows(result: Any) -> Iterator[Sequence[Any]]:
    yield from result.ratings


def _list_rows(result: Any) -> Iterator[Sequence[Any]]:
    liked_ids = {item_id for item_id, _, _, liked, _ in result.ratings if liked}
    for place, item_id in enumerate(result.recommended, 1):
        yield place, item_id, item_id in liked_ids


def _metric_rows(result: Any) -> Iterator[Sequence[Any]]:
    yield [result.metrics.get(name) for name in _USER_METRICS]


_RATING_COLUMNS = dict(zip(user_records.RATING_FIELDS, (str, float, float, bool, bool), strict=True))
TABLES = {
    "ratings": ExportTable(_RATING_COLUMNS, _rating_rows),
    "lists": ExportTable({"place": int, "item_id": str, "liked": bool}, _list_rows),
    "users": ExportTable(dict.fromkeys(_USER_METRICS, float), _metric_rows),
}


def export(store: Store, experiment_id: int, table: str, target: Path | BinaryIO) -> int:
    """Write one of `TABLES` for every variant and batch, and return the number of rows."""
    import polars as pl  # web workers must not start Polars' threads before they fork

    chosen = TABLES[table]
    schema = pl.Schema({"variant": int, "method": str, "batch": int, "user_id": str, **chosen.columns})
    with store.snapshot() as connection:
        pieces = _read_columns(connection, experiment_id, chosen)
        frames = (pl.DataFrame(columns, schema, orient="col") for columns in pieces)
        return files.write_frames(target, frames, schema)


def _read_columns(connection: Any, experiment_id: int, table: ExportTable) -> Iterator[list[Sequence[Any]]]:
    """Yield the table a piece at a time, each piece as its columns."""
    variants = experiments.get(connection, experiment_id).design["variants"]
    labels = [designs.label(variant) for variant in variants]
    for user_results in results.all_users(connection, experiment_id):
        rows = []
        for result in user_results:
            first_cells = (result.variant, labels[result.variant - 1], result.batch, result.user_id)
            for cells in table.rows_of(result):
                rows.append((*first_cells, *cells))
        if rows:
            yield list(zip(*rows, strict=True))
