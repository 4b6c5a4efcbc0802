"""Stored measures of a version's quality."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from ...bayes_core.analysis.assessment import Assessment
from ...bayes_core.analysis.metrics import Metrics
from . import schema
from .bulk import storable
from .database import now

HELD_OUT = (
    "held out"  # the source of the estimate that training makes. Others are locations, one on each line
)
_OVERALL = ("log_loss", "base_rate_log_loss", "accuracy", "auc", "brier", "calibration_error")
_ESTIMATED = ("log_loss", "standard_error", "accuracy", "base_rate_log_loss", "plain_log_loss")

_Figure = tuple[str, str | None, float | None]  # a name, the class that it is about if any, and a value


def add_assessment(connection: Connection, version_id: int, assessment: Assessment) -> None:
    for entry in assessment.leaderboard:
        row = {"name": entry.name, "log_loss": entry.log_loss, "is_chosen": entry.chosen}
        connection.execute(insert(schema.candidate), {"version_id": version_id, **row})
    if assessment.log_loss is not None:
        figures = [(name, None, getattr(assessment, name)) for name in _ESTIMATED]
        _add(connection, version_id, HELD_OUT, assessment.held_out_rows, figures, None)


def add_evaluation(connection: Connection, version_id: int, paths: Sequence[str], metrics: Metrics) -> None:
    figures: list[_Figure] = [(name, None, getattr(metrics, name)) for name in _OVERALL]
    for of_class in metrics.classes:
        label = storable(of_class.label)
        figures += [("precision", label, of_class.precision), ("recall", label, of_class.recall)]
    _add(connection, version_id, "\n".join(paths), metrics.rows, figures, json.dumps(asdict(metrics)))


def latest_metrics(connection: Connection, version_id: int) -> tuple[list[str], Metrics] | None:
    """The files and results of the version's last evaluation."""
    evaluation = schema.evaluation.c
    query = (
        select(evaluation.source, evaluation.details)
        .where(evaluation.version_id == version_id, evaluation.details.is_not(None))
        .order_by(evaluation.id.desc())
    )
    row = connection.execute(query).first()
    if row is None:
        return None
    return row.source.split("\n"), TypeAdapter(Metrics).validate_json(row.details)


def evaluated_paths(connection: Connection) -> set[str]:
    """Those of any model."""
    source = schema.evaluation.c.source
    sources = connection.scalars(select(source).where(source != HELD_OUT).distinct())
    return {path for paths in sources for path in paths.split("\n")}


def log_losses(connection: Connection, model_id: int) -> dict[int, dict[str, float]]:
    """For each version number, its `held_out` estimate and the result that was last `evaluated`."""
    evaluation = schema.evaluation.c
    metric = schema.metric.c
    version = schema.version.c
    query = (
        select(version.number, evaluation.source, metric.value)
        .select_from(schema.version.join(schema.evaluation).join(schema.metric))
        .where(version.model_id == model_id, metric.name == "log_loss")
        .order_by(evaluation.id)
    )
    losses: dict[int, dict[str, float]] = {}
    for number, source, value in connection.execute(query):
        origin = "held_out" if source == HELD_OUT else "evaluated"
        losses.setdefault(number, {})[origin] = value
    return losses


def _add(
    connection: Connection,
    version_id: int,
    source: str,
    rows: int,
    figures: Sequence[_Figure],
    details: str | None,
) -> None:
    row = {
        "version_id": version_id,
        "created_at": now(),
        "source": source,
        "row_count": int(rows),
        "details": details,
    }
    owner = connection.execute(insert(schema.evaluation).returning(schema.evaluation.c.id), row).scalar_one()
    rows_of_figures = [
        {"evaluation_id": owner, "position": position, "name": name, "label": label, "value": float(value)}
        for position, (name, label, value) in enumerate(figures)
        if value is not None
    ]
    connection.execute(insert(schema.metric), rows_of_figures)
