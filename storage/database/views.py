"""The views that people query: the stable face of the database, in SQL that both engines share."""

from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass(frozen=True)
class View:
    name: str
    description: str
    columns: dict[str, tuple[str, str]]  # each name's expression and description
    source: str

    @property
    def sql(self) -> str:
        columns = ",\n  ".join(f'{expression} AS "{name}"' for name, (expression, _) in self.columns.items())
        return f"CREATE VIEW {self.name} AS SELECT\n  {columns}\nFROM {self.source}"


_VERSIONS = """tf_model m JOIN tf_version v ON v.model_id = m.id
LEFT JOIN tf_alias now ON now.model_id = m.id AND now.name = 'current'"""
_IN_VERSION = (
    "f.model_id = m.id AND f.added_in <= v.number AND v.number < COALESCE(f.removed_in, v.number + 1)"
)
_VERSION = {
    "model": ("m.name", "The model's name."),
    "version": ("v.number", "The version's number."),
    "is_current": ("COALESCE(now.number = v.number, false)", "Whether the name alone means this version."),
}
_COLUMN = {"column_name": ("c.name", "The column.")}
_CLASS = {"class": ("k.label", "The class.")}
_VALUE = {"value": ("x.value", "A category's commonest spelling, or a word.")}
_COLUMNS = f"{_VERSIONS}\nJOIN tf_column c ON c.version_id = v.id"
_VALUES = f"{_COLUMNS}\nJOIN tf_value x ON x.version_id = v.id AND x.column_code = c.code"
_COUNT = "tf_count n ON n.version_id = v.id AND n.column_code = c.code AND n.value_code = x.code"
_TOTALS = """JOIN tf_column_class t ON t.version_id = v.id AND t.column_code = c.code
JOIN tf_class k ON k.version_id = v.id AND k.code = t.class_code"""
_TERMS = f"{_VERSIONS}\nJOIN tf_term t ON t.version_id = v.id"
_GROUPS = f"{_VERSIONS}\nJOIN tf_coin c ON c.version_id = v.id JOIN tf_group g ON g.version_id = v.id"
_GROUP = {"group_name": ("g.name", "The group's values, joined by ` / `.")}
_RUN = {
    "run": ("r.id", "The run's number."),
    "model": ("r.model", "The model that scored."),
    "version": ("r.number", "Its version."),
    "job": ("r.job", "The pipeline's scoring job, or NULL for a one-off run."),
    "input_path": ("r.input_path", "The file that was scored."),
    "finished_at": ("r.finished_at", "When, in UTC."),
}
_LIKELIHOOD = """CASE
    WHEN s.rule = 'laplace' THEN (COALESCE(n.count, 0) + s.alpha) / (t.total + s.alpha * c.distinct_values)
    WHEN n.count > 0 THEN n.count / CAST(t.total AS DOUBLE PRECISION)
    ELSE 1 / CAST(t.total + 1 AS DOUBLE PRECISION) END"""

VIEWS = (
    View(
        "models",
        "One row for each model.",
        {
            "model": _VERSION["model"],
            "kind": ("m.kind", "`classifier` or `coin`."),
            "current_version": ("v.number", "The version that the name alone means."),
            "version_count": ("(SELECT COUNT(*) FROM tf_version WHERE model_id = m.id)", "Versions kept."),
            "row_count": ("v.row_count", "Rows counted in the current version."),
            "trained_at": ("v.created_at", "When the current version was made, in UTC."),
        },
        f"{_VERSIONS} WHERE now.number = v.number",
    ),
    View(
        "versions",
        "One row for each version.",
        _VERSION
        | {
            "kind": ("m.kind", "`classifier` or `coin`."),
            "created_at": ("v.created_at", "When it was made, in UTC."),
            "action": ("v.action", "What made it: `train`, `update`, `forget` or `pipeline`."),
            "parent": ("v.parent", "The version that it was made from."),
            "file_count": (f"(SELECT COUNT(*) FROM tf_file f WHERE {_IN_VERSION})", "Files counted."),
            "row_count": ("v.row_count", "Rows counted."),
            "skipped_rows": ("v.skipped_rows", "Rows that were empty, or had no target or outcome."),
            "settings": ("v.settings", "Its settings, as JSON."),
        },
        _VERSIONS,
    ),
    View(
        "aliases",
        "The names that point to versions.",
        {
            "model": _VERSION["model"],
            "alias": ("a.name", "Such as `current` or `staging`."),
            "version": ("a.number", "The version that it points to."),
            "set_at": ("a.set_at", "Since when, in UTC."),
        },
        "tf_model m JOIN tf_alias a ON a.model_id = m.id",
    ),
    View(
        "files",
        "The files that each version counted.",
        _VERSION
        | {
            "path": ("f.path", "Where the file was."),
            "sha256": ("f.sha256", "The hash of its bytes."),
            "size": ("f.size", "Its size in bytes."),
            "row_count": ("f.row_count", "Rows counted."),
            "skipped_rows": ("f.skipped_rows", "Rows skipped."),
        },
        f"{_VERSIONS}\nJOIN tf_file f ON {_IN_VERSION}",
    ),
    View(
        "classes",
        "A classifier's classes.",
        _VERSION
        | _CLASS
        | {
            "row_count": ("k.row_count", "Its training rows."),
            "prior": ("k.prior", "Its share of them, or the stated prior."),
        },
        f"{_VERSIONS}\nJOIN tf_class k ON k.version_id = v.id",
    ),
    View(
        "model_columns",
        "A classifier's columns, left-out ones too.",
        _VERSION
        | _COLUMN
        | {
            "kind": ("c.kind", "`category`, `hashed`, `number` or `text`, or why it is left out."),
            "reason": ("c.reason", "Why it is of that kind."),
            "distinct_values": ("c.distinct_values", "Its values or words; NULL for other kinds."),
            "evidence_bits": ("c.evidence_bits", "The evidence that it carries, in bits a row."),
        },
        _COLUMNS,
    ),
    View(
        "counts",
        "How often each category value or word occurred in each class. Zero counts have no row.",
        _VERSION | _COLUMN | _VALUE | _CLASS | {"count": ("n.count", "Occurrences, never smoothed.")},
        f"{_VALUES}\nJOIN {_COUNT}\nJOIN tf_class k ON k.version_id = v.id AND k.code = n.class_code",
    ),
    View(
        "probabilities",
        "The counts as probabilities, for every value and class.",
        _VERSION
        | _COLUMN
        | _VALUE
        | _CLASS
        | {
            "count": ("COALESCE(n.count, 0)", "Occurrences."),
            "p_value_given_class": (_LIKELIHOOD, "As `plain` uses it, smoothed by the version's settings."),
            "p_class_given_value": (
                "COALESCE(n.count, 0) / CAST(x.total AS DOUBLE PRECISION)",
                "The class's share of the value's occurrences, not smoothed.",
            ),
        },
        f"{_VALUES}\n{_TOTALS}\nJOIN tf_smoothing s ON s.version_id = v.id\n"
        f"LEFT JOIN {_COUNT} AND n.class_code = k.code",
    ),
    View(
        "number_summaries",
        "Each number column in each class.",
        _VERSION
        | _COLUMN
        | _CLASS
        | {
            "count": ("t.total", "Cells that were not missing."),
            "mean": ("t.mean", "Their mean."),
            "variance": ("t.variance", "Their variance, with the count as divisor."),
        },
        f"{_COLUMNS} AND c.kind = 'number'\n{_TOTALS}",
    ),
    View(
        "weights",
        "The terms that a classifier adds up.",
        _VERSION
        | {
            "term": ("t.name", "Its columns, joined by ` & `."),
            "kind": ("t.kind", "`table`, `gaussian` or `words`."),
            "weight": ("t.weight", "Under `auto`, the root mean square of its evidence. Under `plain`, 1."),
            "evidence_bits": ("t.evidence_bits", "How far it alone moves the prior, in bits a row."),
        },
        _TERMS,
    ),
    View(
        "evidence",
        "The fitted tables of single columns, where they hold up to 2,000 numbers. `export` has all tables.",
        _VERSION
        | {
            "column_name": ("t.name", "The column."),
            "cell": ("e.cell", "Sorts bins from low to high."),
            "condition": ("e.condition", "Such as `tenure < 6`."),
        }
        | _CLASS
        | {"evidence": ("e.evidence", "What it adds to the class's score, in natural logs.")},
        f"{_TERMS}\nJOIN tf_evidence e ON e.version_id = v.id AND e.term_code = t.code\n"
        "JOIN tf_class k ON k.version_id = v.id AND k.code = e.class_code",
    ),
    View(
        "leaderboard",
        "The candidates that `auto` tried.",
        _VERSION
        | {
            "candidate": ("c.name", "What was tried."),
            "log_loss": ("c.log_loss", "On held-out rows."),
            "is_chosen": ("c.is_chosen", "Whether it was kept."),
        },
        f"{_VERSIONS}\nJOIN tf_candidate c ON c.version_id = v.id",
    ),
    View(
        "metrics",
        "The estimate made in training, and the results of `evaluate` and of promotion gates.",
        _VERSION
        | {
            "evaluation": ("e.id", "The evaluation's number."),
            "evaluated_at": ("e.created_at", "When, in UTC."),
            "source": ("e.source", "`held out`, or the labelled files, one a line."),
            "row_count": ("e.row_count", "Rows evaluated."),
            "metric": ("x.name", "Such as `log_loss`, `accuracy`, `auc` or `recall`."),
            "class": ("x.label", "The class, for precision and recall."),
            "value": ("x.value", "The figure."),
        },
        f"{_VERSIONS}\nJOIN tf_evaluation e ON e.version_id = v.id JOIN tf_metric x ON x.evaluation_id = e.id",
    ),
    View(
        "coin_posteriors",
        "Each group of a coin.",
        _VERSION
        | _GROUP
        | {
            "group_values": ("g.parts", "With several group columns, a JSON object of their values."),
            "successes": ("g.successes", "Successes counted."),
            "trials": ("g.trials", "Trials counted."),
            "prior": ("c.prior", "The prior, in words."),
            "alpha": ("c.a + g.successes", "The Beta posterior's first shape; NULL under a grid prior."),
            "beta": ("c.b + (g.trials - g.successes)", "Its second shape."),
            "mean": ("g.mean", "The posterior mean of the rate."),
            "lower": ("g.lower", "The lower end of the equal-tailed interval."),
            "upper": ("g.upper", "Its upper end."),
            "level": ("c.level", "The probability inside it."),
        },
        _GROUPS,
    ),
    View(
        "coin_grids",
        "Bayes' theorem at each rate, for coins trained with a `grid`.",
        _VERSION
        | _GROUP
        | {
            "p": ("x.p", "The rate."),
            "prior": ("x.prior", "Its prior probability."),
            "likelihood": ("x.likelihood", "The probability of the data at that rate."),
            "posterior": ("x.posterior", "Prior times likelihood, over the evidence."),
            "log_likelihood": (
                "x.log_likelihood",
                "Exact where `likelihood` rounds to 0; NULL where it is 0.",
            ),
            "log_evidence": ("x.log_evidence", "The log of the group's summed prior times likelihood."),
        },
        f"{_GROUPS}\nJOIN tf_grid x ON x.version_id = v.id AND x.group_code = g.code",
    ),
    View(
        "scoring_runs",
        "One row for each file that was scored.",
        _RUN
        | {
            "input_sha256": ("r.input_sha256", "The hash of its bytes."),
            "output_path": ("r.output_path", "The scored file."),
            "row_count": ("r.row_count", "Rows scored."),
            "empty_rows": ("r.empty_rows", "Wholly empty rows, which were skipped."),
            "unseen_cells": ("r.unseen_cells", "Values, words or groups that training never saw."),
            "missing_cells": ("r.missing_cells", "Missing cells in modelled columns."),
            "seconds": ("r.seconds", "How long it took."),
            "superseded_by": (
                "r.superseded_by",
                "The run that scored all the same rows again.",
            ),
        },
        "tf_run r WHERE r.draft_path IS NULL",
    ),
    View(
        "drift",
        "Each scored file's columns, and its predictions, against training.",
        _RUN
        | {
            "column_name": ("d.column_name", "The column, or `(predictions)`."),
            "psi": ("d.psi", "The population stability index."),
            "missing_share": ("d.missing_share", "The share of cells that were missing."),
            "unseen_share": ("d.unseen_share", "The share that training never saw."),
            "has_moved": ("d.has_moved", "Whether `psi` is above 0.2, and beyond chance."),
        },
        "tf_run r JOIN tf_drift d ON d.run_id = r.id WHERE r.draft_path IS NULL",
    ),
    View(
        "failed_files",
        "Files that a pipeline's job could not use, until they are mended or removed.",
        {
            "job": ("f.job", "Such as `models.churn` or `scoring.inbox`."),
            "path": ("f.path", "The file."),
            "reason": ("f.reason", "What is wrong with it."),
            "failed_at": ("f.failed_at", "When it was tried, in UTC."),
        },
        "tf_failure f",
    ),
)


def create_views(connection: Connection) -> None:
    for view in VIEWS:
        connection.exec_driver_sql(view.sql)


def drop_views(connection: Connection) -> None:
    for view in VIEWS:
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {view.name}")
