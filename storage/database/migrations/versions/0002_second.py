"""Sketches of rows, a ledger of outputs, and records with versions. Stored records are read as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _sketches()
    _outputs()
    _upkeep()


def _sketches() -> None:
    op.create_table(
        "tf_sketch",
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id", "key"],
            ["tf_tally.model_id", "tf_tally.key"],
            name="tf_sketch_model_id_fk",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("model_id", "key", name="tf_sketch_pk"),
    )
    with op.batch_alter_table("tf_file") as file:
        file.drop_column("data_rows")
        file.drop_column("row_order")
        file.add_column(sa.Column("written", sa.Text()))
    op.add_column("tf_decision", sa.Column("is_erased", sa.Boolean()))
    op.add_column("tf_decision", sa.Column("sketch", sa.LargeBinary()))


def _outputs() -> None:
    op.add_column("tf_run", sa.Column("superseded_by", sa.Integer()))
    op.add_column("tf_run", sa.Column("input_size", sa.BigInteger()))
    op.create_table(
        "tf_output",
        sa.Column("path", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("path", "digest", name="tf_output_pk"),
    )
    op.create_table(
        "tf_folder",
        sa.Column("owner", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", name="tf_folder_pk"),
    )


def _upkeep() -> None:
    with op.batch_alter_table("tf_version_data") as data:
        data.alter_column("tally", nullable=True)
    op.create_table(
        "tf_deletion",
        sa.Column("token", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("model_digest", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("token", name="tf_deletion_pk"),
    )
