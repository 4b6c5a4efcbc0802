"""The tables. They are private, and change through migrations; people query the views."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def _key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=name == "id")


def _given(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _of(owner: str, is_key: bool = False) -> Column[Any]:
    """The row that this one belongs to, and is deleted with."""
    reference = ForeignKey(f"tf_{owner}.id", ondelete="CASCADE")
    return Column(f"{owner}_id", Integer, reference, nullable=False, primary_key=is_key, autoincrement=False)


def _version_rows(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, _of("version", is_key=True), *columns, sqlite_with_rowid=False)


model = Table(
    "tf_model",
    metadata,
    _key("id"),
    _given("name", Text),
    _given("kind", Text),
    _given("last_number", Integer),  # a pruned version's number is never used again
    Column("pipeline_settings", Text),  # those that a pipeline last applied, to tell when they are edited
    UniqueConstraint("name"),
)
version = Table(
    "tf_version",
    metadata,
    _key("id"),
    _of("model"),
    _given("number", Integer),
    Column("parent", Integer),
    _given("created_at", DateTime),
    _given("action", Text),
    _given("settings", Text),  # JSON
    _given("reading", Text),  # JSON: the missing marks, encoding and decimal mark of its training
    _given("row_count", BigInteger),
    _given("skipped_rows", BigInteger),
    UniqueConstraint("model_id", "number"),
)
version_data = Table(
    "tf_version_data",
    metadata,
    _of("version", is_key=True),
    _given("fitted", LargeBinary),
    Column("tally", LargeBinary),  # summed over its files; kept only while updates are likely to build on it
)
alias = Table(
    "tf_alias",
    metadata,
    _of("model", is_key=True),
    _key("name", Text),
    _given("number", Integer),
    _given("set_at", DateTime),
)
tally = Table(
    "tf_tally",
    metadata,
    _of("model", is_key=True),
    _key("key", Text),  # of the content, partition keys, layout and read options
    _given("data", LargeBinary),
)
# The sketch of the rows behind a tally. Those counted under format 0001 have none.
sketch = Table(
    "tf_sketch",
    metadata,
    _key("model_id"),
    _key("key", Text),
    _given("data", LargeBinary),
    ForeignKeyConstraint(["model_id", "key"], ["tf_tally.model_id", "tf_tally.key"], ondelete="CASCADE"),
)
# A file belongs to a run of version numbers, so that a version costs no rows for the files that it inherits.
file = Table(
    "tf_file",
    metadata,
    _key("id"),
    _of("model"),
    _given("path", Text),
    _given("sha256", Text),
    _given("size", BigInteger),
    _given("tally_key", Text),
    _given("row_count", BigInteger),
    _given("skipped_rows", BigInteger),
    _given("added_in", Integer),
    Column("removed_in", Integer),
    Column("written", Text),  # where and when, to tell the same bytes written again from a file left alone
    Index("tf_file_model", "model_id"),
)
# What a person put into or took out of a model, which no pipeline may undo. Digests outlive an erasure.
decision = Table(
    "tf_decision",
    metadata,
    _of("model", is_key=True),
    _key("path_digest", Text),
    _key("content_digest", Text),
    _key("is_wanted", Boolean),
    _given("size", BigInteger),
    Column("is_erased", Boolean),
    Column("sketch", LargeBinary),  # of a file that was taken out, to know its rows in other bytes
)
# Deletions whose bytes may still be on the disk. Each is recorded in its own transaction, and goes once scrubbed.
deletion = Table(
    "tf_deletion",
    metadata,
    _key("token", Text),
    _given("model_digest", Text),  # of its name, which may be what is erased
    _given("action", Text),
)
# Spares hashing a file again while its size, times and inode are unchanged.
seen = Table("tf_seen", metadata, _key("path", Text), _given("stamp", Text), _given("sha256", Text))

label = _version_rows(
    "tf_class", _key("code"), _given("label", Text), _given("row_count", BigInteger), _given("prior", Double)
)
column = _version_rows(
    "tf_column",
    _key("code"),
    _given("name", Text),
    _given("kind", Text),
    _given("reason", Text),
    Column("distinct_values", BigInteger),
    Column("evidence_bits", Double),
)
column_class = _version_rows(
    "tf_column_class",
    _key("column_code"),
    _key("class_code"),
    _given("total", BigInteger),
    Column("mean", Double),
    Column("variance", Double),
)
value = _version_rows(
    "tf_value", _key("column_code"), _key("code"), _given("value", Text), _given("total", BigInteger)
)
count = _version_rows(
    "tf_count", _key("column_code"), _key("value_code"), _key("class_code"), _given("count", BigInteger)
)
smoothing = _version_rows("tf_smoothing", _given("rule", Text), _given("alpha", Double))
term = _version_rows(
    "tf_term",
    _key("code"),
    _given("name", Text),
    _given("kind", Text),
    _given("weight", Double),
    _given("evidence_bits", Double),
)
evidence = _version_rows(
    "tf_evidence",
    _key("term_code"),
    _key("cell"),
    _key("class_code"),
    _given("condition", Text),
    _given("evidence", Double),
)
candidate = _version_rows(
    "tf_candidate", _key("name", Text), _given("log_loss", Double), _given("is_chosen", Boolean)
)

coin = _version_rows(
    "tf_coin", _given("prior", Text), Column("a", Double), Column("b", Double), _given("level", Double)
)
group = _version_rows(
    "tf_group",
    _key("code"),
    _given("name", Text),
    Column("parts", Text),  # JSON, where there are several group columns
    _given("successes", BigInteger),
    _given("trials", BigInteger),
    _given("mean", Double),
    _given("lower", Double),
    _given("upper", Double),
)
grid = _version_rows(
    "tf_grid",
    _key("group_code"),
    _key("p", Double),
    _given("prior", Double),
    _given("likelihood", Double),
    _given("posterior", Double),
    Column("log_likelihood", Double),
    _given("log_evidence", Double),
)

evaluation = Table(
    "tf_evaluation",
    metadata,
    _key("id"),
    _of("version"),
    _given("created_at", DateTime),
    _given("source", Text),
    _given("row_count", BigInteger),
    Column("details", Text),  # JSON: calibration and the confusion matrix
    Index("tf_evaluation_version", "version_id"),
)
metric = Table(
    "tf_metric",
    metadata,
    _of("evaluation", is_key=True),
    _key("position"),
    _given("name", Text),
    Column("label", Text),
    _given("value", Double),
)
# Outlives the version that scored, since it is what keeps a job from scoring an input twice.
run = Table(
    "tf_run",
    metadata,
    _key("id"),
    _given("model", Text),
    _given("number", Integer),
    Column("job", Text),
    _given("input_path", Text),
    _given("input_sha256", Text),
    _given("output_path", Text),
    Column("output_size", BigInteger),
    Column("draft_path", Text),  # set until the output has its name
    _given("row_count", BigInteger),
    _given("empty_rows", BigInteger),
    _given("unseen_cells", BigInteger),
    _given("missing_cells", BigInteger),
    _given("finished_at", DateTime),
    _given("seconds", Double),
    Column("superseded_by", Integer),  # the run that scored all the same rows again
    Column("input_size", BigInteger),
    Index("tf_run_job", "job"),
    Index("tf_run_draft", "draft_path"),
)
# Each file that Tallyflow wrote, as it was then.
output = Table(
    "tf_output",
    metadata,
    _key("path", Text),
    _key("digest", Text),
    _given("size", BigInteger),
)
# Where a project's folder was when its paths were stored.
folder = Table("tf_folder", metadata, _key("owner", Text), _given("path", Text))
drift = Table(
    "tf_drift",
    metadata,
    _of("run", is_key=True),
    _key("position"),
    _given("column_name", Text),
    Column("psi", Double),
    _given("missing_share", Double),
    _given("unseen_share", Double),
    _given("has_moved", Boolean),
)
job = Table(
    "tf_job",
    metadata,
    _key("name", Text),
    _given("finished_at", DateTime),
    _given("has_succeeded", Boolean),
    _given("summary", Text),
)
failure = Table(
    "tf_failure",
    metadata,
    _key("job", Text),
    _key("path", Text),
    _given("attempt", Text),  # the file's stamp and the job's settings: it is tried again when either changes
    _given("reason", Text),
    _given("failed_at", DateTime),
)
