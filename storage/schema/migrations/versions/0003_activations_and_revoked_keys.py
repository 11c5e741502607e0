"""Count the activations by hand, and remember which keys were revoked."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("cascade_state", sa.Column("activations", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column("cascade_state", sa.Column("revocations_since", sa.BigInteger(), server_default="0", nullable=False))
    op.create_table(
        "cascade_revoked_keys",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )

    # Creating a key and revoking one each advanced the revision, so one above the number of keys shows a revocation.
    state = sa.table("cascade_state", sa.column("keys_revision"), sa.column("revocations_since"))
    n_keys = sa.select(sa.func.count()).select_from(sa.table("cascade_keys")).scalar_subquery()
    microseconds = time.time_ns() // 1000
    op.execute(state.update().where(state.c.keys_revision > n_keys).values(revocations_since=microseconds))
