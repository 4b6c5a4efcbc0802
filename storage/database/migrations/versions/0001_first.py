"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tf_failure",
        sa.Column("job", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("path", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("failed_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("job", "path", name="tf_failure_pk"),
    )
    op.create_table(
        "tf_job",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        sa.Column("has_succeeded", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="tf_job_pk"),
    )
    op.create_table(
        "tf_model",
        sa.Column("id", sa.Integer(), autoincrement=True, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("pipeline_settings", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="tf_model_pk"),
        sa.UniqueConstraint("name", name="tf_model_name_uq"),
    )
    op.create_table(
        "tf_run",
        sa.Column("id", sa.Integer(), autoincrement=True, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("job", sa.Text(), nullable=True),
        sa.Column("input_path", sa.Text(), nullable=False),
        sa.Column("input_sha256", sa.Text(), nullable=False),
        sa.Column("output_path", sa.Text(), nullable=False),
        sa.Column("output_size", sa.BigInteger(), nullable=True),
        sa.Column("draft_path", sa.Text(), nullable=True),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("empty_rows", sa.BigInteger(), nullable=False),
        sa.Column("unseen_cells", sa.BigInteger(), nullable=False),
        sa.Column("missing_cells", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="tf_run_pk"),
    )
    op.create_index("tf_run_draft", "tf_run", ["draft_path"], unique=False)
    op.create_index("tf_run_job", "tf_run", ["job"], unique=False)
    op.create_table(
        "tf_seen",
        sa.Column("path", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("path", name="tf_seen_pk"),
    )
    op.create_table(
        "tf_alias",
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("set_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["tf_model.id"], name="tf_alias_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model_id", "name", name="tf_alias_pk"),
    )
    op.create_table(
        "tf_decision",
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path_digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("content_digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("is_wanted", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["tf_model.id"], name="tf_decision_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "model_id", "path_digest", "content_digest", "is_wanted", name="tf_decision_pk"
        ),
    )
    op.create_table(
        "tf_drift",
        sa.Column("run_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("column_name", sa.Text(), nullable=False),
        sa.Column("psi", sa.Double(), nullable=True),
        sa.Column("missing_share", sa.Double(), nullable=False),
        sa.Column("unseen_share", sa.Double(), nullable=False),
        sa.Column("has_moved", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["tf_run.id"], name="tf_drift_run_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name="tf_drift_pk"),
    )
    op.create_table(
        "tf_file",
        sa.Column("id", sa.Integer(), autoincrement=True, nullable=False),
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("tally_key", sa.Text(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("skipped_rows", sa.BigInteger(), nullable=False),
        sa.Column("data_rows", sa.BigInteger(), nullable=False),
        sa.Column("row_order", sa.BigInteger(), nullable=False),
        sa.Column("added_in", sa.Integer(), nullable=False),
        sa.Column("removed_in", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["model_id"], ["tf_model.id"], name="tf_file_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="tf_file_pk"),
    )
    op.create_index("tf_file_model", "tf_file", ["model_id"], unique=False)
    op.create_table(
        "tf_tally",
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["tf_model.id"], name="tf_tally_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model_id", "key", name="tf_tally_pk"),
    )
    op.create_table(
        "tf_version",
        sa.Column("id", sa.Integer(), autoincrement=True, nullable=False),
        sa.Column("model_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("parent", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("reading", sa.Text(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("skipped_rows", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["tf_model.id"], name="tf_version_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="tf_version_pk"),
        sa.UniqueConstraint("model_id", "number", name="tf_version_model_id_number_uq"),
    )
    op.create_table(
        "tf_candidate",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("log_loss", sa.Double(), nullable=False),
        sa.Column("is_chosen", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_candidate_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "name", name="tf_candidate_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_class",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("prior", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_class_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "code", name="tf_class_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_coin",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("prior", sa.Text(), nullable=False),
        sa.Column("a", sa.Double(), nullable=True),
        sa.Column("b", sa.Double(), nullable=True),
        sa.Column("level", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_coin_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", name="tf_coin_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_column",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("distinct_values", sa.BigInteger(), nullable=True),
        sa.Column("evidence_bits", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_column_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "code", name="tf_column_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_column_class",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("column_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("class_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("variance", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_column_class_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "column_code", "class_code", name="tf_column_class_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_count",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("column_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("value_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("class_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_count_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "column_code", "value_code", "class_code", name="tf_count_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_evaluation",
        sa.Column("id", sa.Integer(), autoincrement=True, nullable=False),
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("details", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_evaluation_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="tf_evaluation_pk"),
    )
    op.create_index("tf_evaluation_version", "tf_evaluation", ["version_id"], unique=False)
    op.create_table(
        "tf_evidence",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("term_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("cell", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("class_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("condition", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_evidence_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "term_code", "cell", "class_code", name="tf_evidence_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_grid",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("group_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("p", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("prior", sa.Double(), nullable=False),
        sa.Column("likelihood", sa.Double(), nullable=False),
        sa.Column("posterior", sa.Double(), nullable=False),
        sa.Column("log_likelihood", sa.Double(), nullable=True),
        sa.Column("log_evidence", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_grid_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "group_code", "p", name="tf_grid_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_group",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("parts", sa.Text(), nullable=True),
        sa.Column("successes", sa.BigInteger(), nullable=False),
        sa.Column("trials", sa.BigInteger(), nullable=False),
        sa.Column("mean", sa.Double(), nullable=False),
        sa.Column("lower", sa.Double(), nullable=False),
        sa.Column("upper", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_group_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "code", name="tf_group_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_smoothing",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("alpha", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_smoothing_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", name="tf_smoothing_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_term",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("evidence_bits", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_term_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "code", name="tf_term_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_value",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("column_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_value_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "column_code", "code", name="tf_value_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tf_version_data",
        sa.Column("version_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fitted", sa.LargeBinary(), nullable=False),
        sa.Column("tally", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["tf_version.id"], name="tf_version_data_version_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", name="tf_version_data_pk"),
    )
    op.create_table(
        "tf_metric",
        sa.Column("evaluation_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"], ["tf_evaluation.id"], name="tf_metric_evaluation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("evaluation_id", "position", name="tf_metric_pk"),
    )
