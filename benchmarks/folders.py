"""Read a data folder, and split it the way the quality figures are measured.

A folder holds `ratings.csv.gz` (user_id, item_id, and perhaps rating and timestamp), `items.csv.gz` (item_id and
attributes) and `dataset.json` (`split`, and for ratings `scale` and `like`). `peers.json`, if there, has other
recommenders' scores by metric.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from models.core.data import Bools, Dataset, Ints, Scale

HELD_OUT = 0.2


@dataclass(frozen=True)
class Folder:
    name: str
    rows: pl.DataFrame  # in the file's order; `user` and `item` are indexes
    user_ids: list[str]  # sorted
    item_ids: list[str]
    attributes: list[dict[str, Any]]
    described: int  # the first this many items are in the items file
    scale: Scale
    split: str
    peers: dict[str, dict[str, float]]

    def dataset(self, keep: Bools) -> Dataset:
        rows = self.rows.filter(keep)
        columns = (rows[name].to_numpy() if name in rows.columns else None for name in ("rating", "timestamp"))
        return Dataset.of(
            self.scale,
            rows["user"].to_numpy(),
            rows["item"].to_numpy(),
            *columns,
            user_attributes=[{}] * len(self.user_ids),
            item_attributes=self.attributes,
        )

    def held_out(self) -> Bools:
        """The newest fifth of all rows ("time"), or a fifth of each user's: the newest ("last") or any ("random")."""
        if self.split == "time":
            times = self.rows["timestamp"].to_numpy()
            return times > np.quantile(times, 1 - HELD_OUT)
        rows = self.rows.with_row_index()[np.random.RandomState(0).permutation(len(self.rows))]
        if self.split == "last":
            rows = rows.sort("timestamp", maintain_order=True)
        late = pl.int_range(pl.len()).over("user") >= ((1 - HELD_OUT) * pl.len().over("user")).ceil()
        return rows.with_columns(late=late).sort("index")["late"].to_numpy()

    def unrated_items(self) -> Ints:
        """A fifth of the described items that have five ratings or more, but at most 500, to hide from training."""
        counts = np.bincount(self.rows["item"].to_numpy(), minlength=self.described)[: self.described]
        pool = sorted(np.flatnonzero(counts >= 5), key=lambda item: self.item_ids[item])
        return np.random.RandomState(0).permutation(pool)[: min(500, len(pool) // 5)].astype(np.int32)


def read_folder(path: Path) -> Folder:
    settings = json.loads((path / "dataset.json").read_text())
    rows = pl.read_csv(path / "ratings.csv.gz", schema_overrides={"user_id": pl.String, "item_id": pl.String})
    items = pl.read_csv(path / "items.csv.gz", schema_overrides={"item_id": pl.String}, infer_schema_length=None)
    user_ids = sorted(set(rows["user_id"]))
    item_ids = list(dict.fromkeys([*items["item_id"], *rows["item_id"]]))
    rows = rows.with_columns(
        user=pl.col("user_id").cast(pl.Enum(user_ids)).to_physical(),
        item=pl.col("item_id").cast(pl.Enum(item_ids)).to_physical(),
    )
    columns = [
        column.str.split("|")
        if column.dtype == pl.String and (column.str.contains(r"\|").mean() or 0) > 0.05
        else column
        for column in items
    ]
    attributes = [
        {name: value for name, value in item.items() if value is not None and name != "item_id"}
        for item in pl.DataFrame(columns).iter_rows(named=True)
    ]
    return Folder(
        path.name,
        rows,
        user_ids,
        item_ids,
        attributes + [{}] * (len(item_ids) - len(items)),
        len(items),
        Scale(*settings["scale"], settings["like"]) if "scale" in settings else Scale(),
        settings["split"],
        json.loads((path / "peers.json").read_text()) if (path / "peers.json").exists() else {},
    )
