"""Read an experiment at each level: the data set, a batch, a user."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from cascade_errors import NotFoundError
from evaluation.experiments import design as designs
from evaluation.experiments.studies import STUDIES
from evaluation.metrics import glossary
from evaluation.metrics.glossary import METRICS
from service.store import Store
from storage import files
from storage.evaluation import experiments, results, user_records
from storage.evaluation.results import WHOLE, Key

_NO_REPORT: dict[str, Any] = {"metrics": {}, "intervals": {}, "error": None}


def get(store: Store, experiment_id: int) -> dict[str, Any]:
    with store.snapshot() as connection:
        return _describe(experiments.get(connection, experiment_id), results.reports(connection, [experiment_id]))


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    """Newest first, without the results of batches."""
    with store.snapshot() as connection:
        rows, total = experiments.page(connection, n, offset)
        wholes = results.reports(connection, [row.experiment_id for row in rows], whole_only=True)
    described = [_describe(row, [one for one in wholes if one.experiment_id == row.experiment_id]) for row in rows]
    return {"items": described, "total": total}


def _describe(row: Any, stored: Sequence[Any]) -> dict[str, Any]:
    facts = row._asdict()
    design = facts.pop("design")
    snapshot = facts.pop("basis") or {"data": None, "scale": None, "batches": []}
    labels = designs.labels(design["variants"])
    variants = {
        number: {"variant": number, "label": labels[number - 1], **variant, **_NO_REPORT, "batches": []}
        for number, variant in enumerate(design.pop("variants"), 1)
    }
    for one in stored:
        if one.batch == WHOLE:
            variants[one.variant] |= one.report
        else:
            variants[one.variant]["batches"].append(
                {"batch": one.batch, **_NO_REPORT, **one.report, "kept_rows": one.kept_rows}
            )
    values = {number: variant["metrics"].get(design["metric"]) for number, variant in variants.items()}
    return {
        **facts,
        **design,
        **snapshot,
        "generated": bool(design["study"] and STUDIES[design["study"]].generate),
        "winner": glossary.best(design["metric"], values),
        "results": list(variants.values()),
    }


def variant_of(experiment: Mapping[str, Any], variant: int) -> dict[str, Any]:
    if not 1 <= variant <= len(experiment["results"]):
        raise NotFoundError(f"experiment {experiment['experiment_id']} has no variant {variant}", "variant")
    return experiment["results"][variant - 1]


def users(store: Store, experiment_id: int, variant: int, batch: int, n: int, offset: int) -> dict[str, Any]:
    """Each user's true and predicted ratings, recommended list and metrics."""
    with store.snapshot() as connection:
        experiments.get(connection, experiment_id)
        rows, total = results.users_page(connection, Key(experiment_id, variant, batch), n, offset)
    return {"items": list(map(user_records.describe_result, rows)), "total": total}


def _rating_rows(row: Any) -> Iterator[Sequence[Any]]:
    yield from row.ratings


def _list_rows(row: Any) -> Iterator[Sequence[Any]]:
    liked = {rating[0] for rating in row.ratings if rating[3]}
    yield from ((place, item_id, item_id in liked) for place, item_id in enumerate(row.recommended, 1))


def _user_rows(row: Any) -> Iterator[Sequence[Any]]:
    yield [row.metrics.get(name) for name in _OF_A_USER]


_OF_A_USER = [name for name in METRICS if name != "coverage"]
TABLES: dict[str, tuple[Any, Mapping[str, type]]] = {
    "ratings": (_rating_rows, dict(zip(user_records.RATING_FIELDS, (str, float, float, bool, bool), strict=True))),
    "lists": (_list_rows, {"place": int, "item_id": str, "liked": bool}),
    "users": (_user_rows, dict.fromkeys(_OF_A_USER, float)),
}


def export(store: Store, experiment_id: int, table: str, target: Path | BinaryIO) -> int:
    """Write one of `TABLES` for every variant and batch, and return the number of rows."""
    import polars as pl  # web workers must not start Polars' threads before they fork

    rows_of, columns = TABLES[table]
    schema = pl.Schema({"variant": int, "method": str, "batch": int, "user_id": str, **columns})
    with store.snapshot() as connection:
        labels = list(map(designs.label, experiments.get(connection, experiment_id).design["variants"]))
        pieces = (
            [
                (row.variant, labels[row.variant - 1], row.batch, row.user_id, *rest)
                for row in rows
                for rest in rows_of(row)
            ]
            for rows in results.all_users(connection, experiment_id)
        )
        frames = (pl.DataFrame(list(zip(*piece, strict=True)), schema, orient="col") for piece in pieces if piece)
        return files.write_frames(target, frames, schema)
