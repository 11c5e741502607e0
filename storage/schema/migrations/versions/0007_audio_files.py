"""Remember which audio files were imported, so that unchanged ones are skipped."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "cascade_audio_files",
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
