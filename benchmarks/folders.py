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
    """A data folder in memory."""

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
        """Return the marked rows as a data set, with all users and items."""
        rows = self.rows.filter(keep)
        ratings = rows["rating"].to_numpy() if "rating" in rows.columns else None
        times = rows["timestamp"].to_numpy() if "timestamp" in rows.columns else None
        return Dataset.of(
            self.scale,
            rows["user"].to_numpy(),
            rows["item"].to_numpy(),
            ratings,
            times,
            user_attributes=[{}] * len(self.user_ids),
            item_attributes=self.attributes,
        )

    def held_out(self) -> Bools:
        """Mark the test rows, as the folder's split says.

        That is the newest fifth of all rows ("time"), or a fifth of each user's:
        the newest ("last") or any ("random").
        """
        if self.split == "time":
            times = self.rows["timestamp"].to_numpy()
            return times > np.quantile(times, 1 - HELD_OUT)
        shuffled = np.random.RandomState(0).permutation(len(self.rows))
        rows = self.rows.with_row_index()[shuffled]
        if self.split == "last":
            rows = rows.sort("timestamp", maintain_order=True)
        position_in_history = pl.int_range(pl.len()).over("user")
        n_kept = ((1 - HELD_OUT) * pl.len().over("user")).ceil()
        rows = rows.with_columns(held_out=position_in_history >= n_kept)
        return rows.sort("index")["held_out"].to_numpy()

    def unrated_items(self) -> Ints:
        """Choose items to hide from training: a fifth of the described ones with five ratings or more, at most 500."""
        counts = np.bincount(self.rows["item"].to_numpy(), minlength=self.described)[: self.described]
        pool = sorted(np.flatnonzero(counts >= 5), key=lambda item: self.item_ids[item])
        n_chosen = min(500, len(pool) // 5)
        return np.random.RandomState(0).permutation(pool)[:n_chosen].astype(np.int32)


def read_folder(path: Path) -> Folder:
    """Read a folder's files, and give its users and items their indexes."""
    settings = json.loads((path / "dataset.json").read_text())
    rows = pl.read_csv(path / "ratings.csv.gz", schema_overrides={"user_id": pl.String, "item_id": pl.String})
    attributes = read_attributes(path / "items.csv.gz")
    user_ids = sorted(set(rows["user_id"]))
    item_ids = list(dict.fromkeys([*attributes, *rows["item_id"]]))
    rows = rows.with_columns(
        user=pl.col("user_id").cast(pl.Enum(user_ids)).to_physical(),
        item=pl.col("item_id").cast(pl.Enum(item_ids)).to_physical(),
    )
    peers_file = path / "peers.json"
    return Folder(
        name=path.name,
        rows=rows,
        user_ids=user_ids,
        item_ids=item_ids,
        attributes=[attributes.get(item_id, {}) for item_id in item_ids],
        described=len(attributes),
        scale=Scale(*settings["scale"], settings["like"]) if "scale" in settings else Scale(),
        split=settings["split"],
        peers=json.loads(peers_file.read_text()) if peers_file.exists() else {},
    )


def read_attributes(file: Path) -> dict[str, dict[str, Any]]:
    """Return each item's attributes by its id, without the empty ones."""
    items = pl.read_csv(file, schema_overrides={"item_id": pl.String}, infer_schema_length=None)
    columns = [column.str.split("|") if _holds_tags(column) else column for column in items]
    return {
        item["item_id"]: {name: value for name, value in item.items() if value is not None and name != "item_id"}
        for item in pl.DataFrame(columns).iter_rows(named=True)
    }


def _holds_tags(column: pl.Series) -> bool:
    """Return whether more than one in twenty of the column's values are texts with a bar in them."""
    if column.dtype != pl.String:
        return False
    share_with_bar = column.str.contains("|", literal=True).mean() or 0
    return share_with_bar > 0.05
