"""Count the values of each attribute by type."""

from collections import defaultdict

import orjson
import sqlalchemy as sa
from alembic import op

from storage.data.attribute_counts import digest
from storage.values.attribute_types import count_types

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    table = op.create_table(
        "cascade_attribute_counts",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("counts", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "digest"),
    )
    for kind in ("items", "users"):
        stored = op.get_bind().scalars(sa.text(f"SELECT attributes FROM cascade_{kind} WHERE attributes <> '{{}}'"))
        by_name: dict[str, dict[str, int]] = defaultdict(dict)
        for (name, value_type), count in count_types(map(orjson.loads, stored)).items():
            if value_type:
                by_name[name][value_type] = count
        rows = [
            {"kind": kind, "digest": digest(name), "name": _json(name), "counts": _json(by_type)}
            for name, by_type in by_name.items()
        ]
        op.bulk_insert(table, rows)


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
